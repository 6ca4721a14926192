import { readFileSync } from 'node:fs'
import type { Rule, Task } from '../../src/engine/model/task'
import { built } from '../rig/builds'
import { spawnMillrace } from '../rig/cli'
import { tempDir, uniqueName, writeTask } from '../rig/workspace'
import type { Bench } from './bench'

export async function seconds(work: () => Promise<unknown>) {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

/** The process's highest resident memory so far, on Linux. */
export function peakMegabytes(pid: number | undefined) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024
  } catch {
    return 0
  }
}

/** Times a command from its start to its end. It has to succeed. */
export async function timeCli(args: string[]) {
  await built('cli')
  const start = performance.now()
  const cli = await spawnMillrace(args)
  let megabytes = 0
  const watch = setInterval(() => (megabytes = Math.max(megabytes, peakMegabytes(cli.process.pid))), 50)
  const { code, stdout, stderr } = await cli.exited.finally(() => clearInterval(watch))
  if (code !== 0) throw new Error(`millrace ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`)
  return { seconds: (performance.now() - start) / 1000, megabytes, stdout }
}

/** A task with default settings but for the self-check, a state folder and indices of its own. */
export class BenchTask {
  readonly name = uniqueName('bench')
  readonly state = tempDir()
  file!: string

  constructor(
    private readonly bench: Bench,
    private readonly rules: Rule[],
    overrides: Partial<Task> = {},
  ) {
    this.write(overrides)
  }

  write(overrides: Partial<Task>) {
    const { name, bench, rules } = this
    const tables = overrides.naming ? rules : rules.map((rule) => ({ to: name, ...rule }))
    this.file = writeTask({
      version: 1,
      name,
      sources: { main: bench.mysql.spec },
      target: bench.search.spec,
      tables,
      ...overrides,
      limits: { selfCheckRowsPerSecond: 0, ...overrides.limits },
    })
  }

  catchUp() {
    return timeCli(['run', this.file, '--until-caught-up', '--state', this.state])
  }

  /** Fails unless source and target agree. */
  verify(...flags: string[]) {
    return timeCli(['verify', this.file, '--state', this.state, ...flags])
  }

  start() {
    return spawnMillrace(['run', this.file, '--state', this.state])
  }

  remove() {
    return this.bench.search.dropIndices(this.name)
  }

  /** Loads, checks the result, and leaves nothing behind. */
  async load(...verifyFlags: string[]) {
    const load = await this.catchUp()
    const verify = await this.verify(...verifyFlags)
    await this.remove()
    return { load, verify }
  }

  /** Rows a second of a load whose counts are then checked. */
  async loadRate(rows: number) {
    return rows / (await this.load('--counts')).load.seconds
  }
}
