import type { SearchServer, SqlServer } from '../rig'
import { quiet } from './quiet'

export interface Result {
  /** The path, such as `Load, narrow`. */
  name: string
  value: number
  unit: string
  /** What was measured beside it, in the same run and unit. */
  against?: { name: string; value: number }
  /** For the ratio to `against` if there is one, else for the value. */
  goal?: { atLeast: number } | { atMost: number }
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2
}

export const figure = (value: number) => Number(value.toPrecision(3)).toLocaleString('en')

export function row({ name, value, unit, against, goal }: Result) {
  const judged = against ? value / against.value : value
  const suffix = against ? 'x' : ` ${unit}`
  const met = goal && ('atLeast' in goal ? judged >= goal.atLeast : judged <= goal.atMost)
  return [
    name,
    `${figure(value)} ${unit}`,
    against ? `${against.name}: ${figure(against.value)}` : '',
    against ? `${judged.toFixed(2)}x` : '',
    goal ? ('atLeast' in goal ? `≥ ${goal.atLeast}${suffix}` : `≤ ${goal.atMost}${suffix}`) : '',
    goal ? (met ? 'met' : '**missed**') : '',
  ]
}

/** What each part of the benchmark is given. */
export class Bench {
  /** Of the narrow table. The other inputs scale with it. */
  readonly rows = Number(process.env.ROWS ?? 1_000_000)
  readonly rounds = Number(process.env.ROUNDS ?? 3)
  readonly results: Result[] = []

  constructor(
    readonly mysql: SqlServer,
    readonly search: SearchServer,
  ) {}

  record(result: Result) {
    this.results.push(result)
    console.log(row(result).filter(Boolean).join('  |  '))
  }

  /** Runs the contenders in turn, in the opposite order each round, and gives each one's median. */
  async alternate<Name extends string>(contenders: Record<Name, () => Promise<number>>, rounds = this.rounds) {
    const names = Object.keys(contenders) as Name[]
    const values = new Map(names.map((name) => [name, [] as number[]]))
    for (let round = 0; round < rounds; round++, names.reverse()) {
      for (const name of names) values.get(name)!.push(await quiet().then(contenders[name]))
    }
    if (process.env.VERBOSE) for (const [name, all] of values) console.log(`    ${name}: ${all.map(figure).join('  ')}`)
    return Object.fromEntries([...values].map(([name, all]) => [name, median(all)])) as Record<Name, number>
  }
}
