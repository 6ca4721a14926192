import { sha256 } from '../documents/ids'
import { MillraceError, retryOf } from '../errors'
import type { Claim, Origin } from '../model/claim'
import type { Ends } from '../model/ends'
import type { IndexPlan, Plan } from '../model/plan'
import type { Lineage } from '../model/source'
import { tableId, tableLabel, type TableRef } from '../model/table'
import type { Task } from '../model/task'
import { tablesOf } from '../plan/unreadable'
import type { Checkpoint } from '../store/checkpoint'
import { placeOf } from './address'

/**
 * Whether the rows of a plan come from where an index's documents came from. `presumed`: nothing says otherwise.
 * `unproven`: perhaps, so the two must be compared. With `restarted`, the log has not led up to today's rows.
 */
export type OriginMatch =
  { kind: 'same' | 'presumed' | 'unproven'; restarted?: boolean } | { kind: 'other'; was: string }

const RANKS: OriginMatch['kind'][] = ['same', 'presumed', 'unproven', 'other']

function worstOf(verdicts: readonly OriginMatch[]): OriginMatch {
  const worst = verdicts.reduce((one, other) => (RANKS.indexOf(other.kind) > RANKS.indexOf(one.kind) ? other : one), {
    kind: 'same',
  })
  return worst.kind === 'other'
    ? worst
    : { ...worst, restarted: verdicts.some((one) => one.kind !== 'other' && one.restarted) }
}

/** Where the indices of one plan get their rows from. Each server is asked each question once. */
export class Origins {
  private readonly answers = new Map<string, Promise<unknown>>()

  constructor(
    private readonly task: Task,
    private readonly sources: Ends['sources'],
    private readonly plan: Pick<Plan, 'problems'>,
  ) {}

  /** Without bookmarks. A recorded table that is paused stays, since the index keeps its documents. */
  async of(index: IndexPlan, claim?: Claim): Promise<Origin[]> {
    const paused = this.pausedIn(index)
    const origins: Origin[] = []
    for (const source of Object.keys(this.task.sources)) {
      const datasets = index.datasets.filter((dataset) => dataset.source === source)
      const recorded = claim?.origins?.filter((origin) => origin.source === source).flatMap(tablesOf) ?? []
      const all = [...datasets.flatMap(({ roots }) => roots.map(({ table }) => table)), ...recorded.filter(paused)]
      if (datasets.length + all.length === 0) continue
      const tables = [...new Set(all.map(tableId))].sort().map((id) => JSON.parse(id) as [string, string])
      const queries = datasets.flatMap(({ rule }) => this.task.tables[rule]?.querySql ?? [])
      origins.push({
        source,
        address: placeOf(this.task.sources[source]!),
        server: await this.serverOf(source),
        tables,
        queries: queries.length > 0 ? sha256(JSON.stringify(queries)).slice(0, 16) : undefined,
      })
    }
    return origins
  }

  /** A bookmark is kept for as long as its server is, so that a start changes nothing in the index's record. */
  async bookmarked(origins: readonly Origin[], earlier: readonly Origin[] = []): Promise<Origin[]> {
    return Promise.all(
      origins.map(async (origin) => {
        const { source, server } = origin
        const kept = earlier.find((one) => one.source === source && one.server === server)?.bookmark
        const bookmark = (): Promise<string | undefined> => unlessRefused(this.sources.get(source)?.log?.bookmark?.())
        return { ...origin, bookmark: kept ?? (await this.once(['bookmark', source], bookmark)) }
      }),
    )
  }

  /** `checkpoint` counts only if it holds the index: otherwise its positions may be another server's. */
  async kinship(index: IndexPlan, claim: Claim, checkpoint: Checkpoint | undefined): Promise<OriginMatch> {
    const today = await this.of(index, claim)
    const kept = checkpoint?.indices[index.existing!.identity]
    const positionOf = (source: string): string | undefined => kept && checkpoint?.sources[source]?.position
    if (!claim.origins) {
      const datasets = new Set(index.datasets.map(({ id }) => id))
      if (!kept || Object.keys(kept.feeds).some((id) => !datasets.has(id))) return { kind: 'unproven' }
      const lineages = await Promise.all(today.map(({ source }) => this.lineage(source, positionOf(source))))
      if (lineages.includes('foreign') || lineages.includes('reset')) return { kind: 'unproven', restarted: true }
      return { kind: today.every(({ source }) => positionOf(source)) ? 'presumed' : 'unproven' }
    }

    const verdicts: OriginMatch[] = []
    for (const then of claim.origins) {
      const now =
        today.find(({ source }) => source === then.source) ?? today.find(({ address }) => address === then.address)
      if (now) verdicts.push(await this.compareServers(then, now, positionOf(then.source)))
      verdicts.push(await this.compareTables(then, now))
    }
    return worstOf(verdicts)
  }

  /** Throws if a server other than the plan's has answered. */
  async confirm(datasets: IndexPlan['datasets']): Promise<void> {
    for (const source of new Set(datasets.map((dataset) => dataset.source))) {
      if ((await this.sources.get(source)?.identify?.()) !== (await this.serverOf(source)))
        throw new MillraceError('schema-changed', `Another server answers at the address of ${source}.`)
    }
  }

  private serverOf(source: string): Promise<string | undefined> {
    return this.once(['server', source], async () => this.sources.get(source)?.identify?.())
  }

  private async compareServers(then: Origin, now: Origin, position: string | undefined): Promise<OriginMatch> {
    const lineage = await this.lineage(now.source, position ?? then.bookmark)
    const sameServer = then.server === now.server
    const related = lineage === 'continues' || (sameServer && lineage !== 'foreign')
    const restarted = !related || lineage === 'reset'
    // Another name of the same server looks just like a clone of it.
    if (then.address !== now.address)
      return related && now.server !== undefined
        ? { kind: 'unproven', restarted }
        : { kind: 'other', was: `the server at ${then.address}` }
    // For a moment, a checkpoint can hold the position of a server that the index has never been let into.
    const vouched = related && (sameServer || (await this.lineage(now.source, then.bookmark)) === 'continues')
    return { kind: !vouched ? 'unproven' : lineage === 'continues' ? 'same' : 'presumed', restarted }
  }

  /** A table may leave an index unasked only if its server says that it has been dropped. */
  private async compareTables(then: Origin, now: Origin | undefined): Promise<OriginMatch> {
    const staying = new Set(now && tablesOf(now).map(tableId))
    const leaving = tablesOf(then).filter((table) => !staying.has(tableId(table)))
    const spec = Object.hasOwn(this.task.sources, then.source) ? this.task.sources[then.source] : undefined
    const source = this.sources.get(now?.source ?? then.source)
    if (!source || (!now && placeOf(spec!) !== then.address))
      return { kind: 'other', was: `the server at ${then.address}` }
    const [left] = leaving.length === 0 ? [] : await (source.unreadable?.(leaving) ?? source.describe(leaving))
    if (left) return { kind: 'other', was: `the table ${tableLabel(left)}` }
    const replaced = now && leaving.length > 0 && leaving.length === then.tables.length
    return { kind: replaced || (then.queries && then.queries !== now?.queries) ? 'unproven' : 'same' }
  }

  private pausedIn({ spec, label = spec.name }: IndexPlan): (table: TableRef) => boolean {
    const labels = new Set(this.plan.problems.filter(({ index }) => index === label).map((problem) => problem.label))
    return (table) => labels.has(tableLabel(table))
  }

  async lineage(source: string, position: string | undefined): Promise<Lineage> {
    const ask = (): Promise<Lineage | undefined> => unlessRefused(this.sources.get(source)?.log?.lineage?.(position!))
    return (position !== undefined && (await this.once(['lineage', source, position], ask))) || 'unknown'
  }

  private once<T>(question: unknown, ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question)
    if (!this.answers.has(key))
      this.answers.set(
        key,
        ask().catch((error: unknown) => {
          this.answers.delete(key)
          throw error
        }),
      )
    return this.answers.get(key) as Promise<T>
  }
}

/** A task that only loads needs no log, nor the right to read it. */
async function unlessRefused<T>(answer: Promise<T> | undefined): Promise<T | undefined> {
  return answer?.catch((error: unknown) => {
    if (retryOf(error) === 'backoff') throw error
    return undefined
  })
}
