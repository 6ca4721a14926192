import { cellsOf, isWholeKey } from '../documents/keys'
import { memberWriter } from '../documents/member-writer'
import { problem } from '../errors'
import type { Entry, Dataset, Page, Probe, Range, Sample, RowKey } from '../model/plan'
import type { Selection } from '../model/source'
import { tableLabel, type Column, type Key, type Row, type TableSchema } from '../model/table'
import type { ByteBudget } from '../util/byte-budget'
import { LARGE_BYTES } from '../util/garbage'
import { braced, joinTexts, lookUp, membersOf, objectsOf, ownMembers, type Reader, type Text } from './assembly'
import { BaseDataset, type CompiledRule } from './base-dataset'
import { alone, boundedBatch, firstBatch, ifItFits } from './batches'
import { rowHandler } from './change-handlers'
import { Entries } from './entries'
import { resolveProbes } from './probes'
import { isUnique, keyOf, namesOf, type Node } from './tree'

const FIRST_PAGE_ROWS = 1000
/** How much a row embeds is not known before the first page. */
const FIRST_JOINED_PAGE_ROWS = 100

/** For each member, and then for each key, the rows that the server matched. */
type MatchedRows = Row[][][]

/** How far a scan has come, and what it expects next. `large` is a single row that will not fit a budget. */
interface ScanCursor {
  rest: Range | undefined
  limit: number
  large: boolean
}

/** A table with a key, or a data view: members whose rows with one key make one document. */
export class KeyedDataset extends BaseDataset implements Dataset {
  readonly keyed = true
  readonly linked: boolean
  /** The columns whose values make a row key. */
  readonly keyColumns: readonly Column[]
  private readonly members: Node[]
  private readonly entries: Entries
  /** Each row key is one row of one table. */
  private readonly plain: boolean
  /** The view's key, for a document that has no row in the first member. */
  private readonly keyFields: Pick<Node, 'write'>

  constructor(compiledRule: CompiledRule, shared: boolean) {
    super(compiledRule, shared)
    this.members = compiledRule.trees
    const first = this.members[0]!
    const { table, link, fields } = first
    this.entries = new Entries(table.columns, link, { ...compiledRule, ids: compiledRule.ids![0]!, shared })
    this.keyColumns = link.map((at) => table.columns[at]!)
    this.linked = !this.entries.reversible
    this.plain =
      this.members.length === 1 &&
      isUnique(table, link) &&
      link.every((at) => !table.columns[at]!.nullable || table.key.includes(table.columns[at]!.name))
    this.keyFields = {
      write: memberWriter(fields.filter(({ inputs }) => inputs.length > 0 && inputs.every((at) => link.includes(at)))),
    }
    this.watch((node) => rowHandler(node, this.plain && node === first ? this.entries : undefined))
  }

  async split(parts: number): Promise<Range[]> {
    const ranges: Range[] = []
    for (const [part, { table }] of this.members.entries()) {
      let after: Key | undefined
      for (const upTo of parts > 1 ? await this.server.split(table, parts) : []) {
        ranges.push({ part, ...(after && { after }), upTo })
        after = upTo
      }
      ranges.push({ part, ...(after && { after }) })
    }
    return ranges
  }

  async *scan(range: Range): AsyncIterableIterator<Page> {
    const joined = this.members.some(({ embeds }) => embeds.length > 0)
    const cursor: ScanCursor = { rest: range, limit: joined ? FIRST_JOINED_PAGE_ROWS : FIRST_PAGE_ROWS, large: false }
    while (cursor.rest) yield this.nextPage(cursor, cursor.rest)
  }

  read(rowKeys: readonly RowKey[]): Promise<Entry[]> {
    return this.entriesOf(this.server, rowKeys)
  }

  async readSome(rowKeys: readonly RowKey[]): Promise<{ entries: Entry[]; count: number }> {
    const batch = await firstBatch(this.server, rowKeys, (reader, some) => this.entriesOf(reader, some))
    return { entries: batch?.made ?? [], count: batch?.count ?? 0 }
  }

  async absent(rowKeys: readonly RowKey[]): Promise<RowKey[]> {
    const narrow = this.members.map(({ table, link }, part) => ({
      ...this.roots[part]!,
      columns: namesOf(table, link),
    }))
    const leaders = this.leaders(await this.find(narrow, this.keysOf(rowKeys)))
    const present = new Set(leaders.map(({ row }) => this.entries.rowKeys.of(row)))
    return rowKeys.filter((rowKey) => !present.has(rowKey))
  }

  resolve(probes: readonly Probe[]): AsyncIterable<RowKey[]> {
    return resolveProbes(this.server, this.members, probes)
  }

  rowKeyOf(id: string): RowKey | undefined {
    return this.entries.rowKeyOf(id)
  }

  async count(range?: Range): Promise<number | undefined> {
    if (this.compiledRule.code) return undefined
    if (this.plain) return this.server.count(this.roots[0]!, range)
    const { table, link } = this.members[0]!
    return range ? undefined : this.server.sql?.countDistinct(this.roots, namesOf(table, link))
  }

  async rows(rowKey: RowKey): Promise<{ table: TableSchema; row: Row }[]> {
    const whole = this.members.map(({ table }) => ({ table }))
    const found = await this.find(whole, this.keysOf([rowKey]))
    return whole.flatMap(({ table }, part) => found[part]!.flat().map((row) => ({ table, row })))
  }

  async sample(limit: number): Promise<Sample[]> {
    const samples: Sample[] = []
    for (const [part, { table, where }] of this.roots.entries()) {
      if (samples.length >= limit) break
      const { rows } = await this.server.page({ table, where }, {}, limit - samples.length)
      for (const [at, entry] of (await this.entriesOfPage(this.server, part, rows)).entries()) {
        samples.push({ ...entry, rows: this.plain ? [{ table, row: rows[at]! }] : await this.rows(entry.rowKey) })
      }
    }
    return samples
  }

  private async nextPage(cursor: ScanCursor, range: Range): Promise<Page> {
    const { part } = range
    const root = this.roots[part]!
    const advance = (rows: readonly Row[], done: boolean, entries: Entry[]): Page => {
      const key = keyOf(this.members[part]!.table)
      if (done) cursor.rest = undefined
      else if (rows.length > 0) cursor.rest = { ...range, after: cellsOf(rows.at(-1)!, key) as Key }
      cursor.limit = this.nextLimit(rows.length, entries)
      return cursor.rest ? { entries, rest: cursor.rest } : { entries }
    }
    const usual = async (budget: ByteBudget): Promise<Page | undefined> => {
      const { rows, done } = await this.server.page(root, range, cursor.limit, budget)
      const batch = await boundedBatch(this.server, rows, (reader, some) => this.entriesOfPage(reader, part, some))
      if (!batch) return undefined
      const whole = batch.count === rows.length
      const page = advance(whole ? rows : rows.slice(0, batch.count), done && whole, batch.made)
      cursor.limit = Math.min(cursor.limit, batch.fits)
      return page
    }
    const large = async (): Promise<Page> => {
      const { rows, done } = await this.server.page(root, range, 1)
      const entries = await this.entriesOfPage(this.server, part, rows)
      cursor.large = entries.some(({ docs }) => docs.some(({ body }) => body !== null && body.length > LARGE_BYTES))
      return advance(rows, done, entries)
    }
    const page = cursor.large ? undefined : await ifItFits(usual)
    if (page) return page
    cursor.large = true
    return (await alone(large)) ?? { entries: [], rest: range }
  }

  private async entriesOf(reader: Reader, rowKeys: readonly RowKey[]): Promise<Entry[]> {
    const found = await this.find(this.roots, this.keysOf(rowKeys), reader)
    const entries = new Map((await this.assemble(reader, found)).map((entry) => [entry.rowKey, entry]))
    for (const rowKey of rowKeys) if (!entries.has(rowKey)) entries.set(rowKey, this.entries.gone(rowKey))
    // A document takes the spelling of its first member, so one under a later member's spelling is out of date.
    for (const [part, groups] of this.plain ? [] : found.entries()) {
      for (const row of groups.flat()) {
        const rowKey = this.entries.rowKeys.of(this.keyRow(part, row))
        if (!entries.has(rowKey)) entries.set(rowKey, this.entries.gone(rowKey))
      }
    }
    return [...entries.values()]
  }

  private keysOf(rowKeys: readonly RowKey[]): Key[] {
    return rowKeys.map((rowKey) => this.entries.rowKeys.parse(rowKey)).filter((key) => key !== undefined)
  }

  private find(
    selections: readonly Selection[],
    keys: readonly Key[],
    reader: Reader = this.server,
  ): Promise<MatchedRows> {
    return Promise.all(this.members.map(({ link }, part) => lookUp(reader, selections[part]!, link, keys)))
  }

  /** A member's row as a row of the first member, which is what row keys and ids are made from. */
  private keyRow(part: number, row: Row): Row {
    return part === 0 ? row : this.entries.rowKeys.rowOf(cellsOf(row, this.members[part]!.link) as Key)
  }

  /** For each key that has any row, the first member that has one. */
  private leaders(found: MatchedRows): { at: number; part: number; row: Row }[] {
    return found[0]!.flatMap((_, at) => {
      const part = found.findIndex((groups) => groups[at]!.length > 0)
      return part < 0 ? [] : { at, part, row: this.keyRow(part, found[part]![at]![0]!) }
    })
  }

  private async entriesOfPage(reader: Reader, part: number, rows: readonly Row[]): Promise<Entry[]> {
    const { entries, members, roots } = this
    const own = members[part]!
    if (this.plain) {
      const bodies = await objectsOf(reader, own, rows)
      return rows.map((row, at) => entries.of(row, bodies[at]!))
    }
    // A key that an earlier member has is built when that member is scanned.
    let left = rows.filter((row) => isWholeKey(cellsOf(row, own.link)))
    const keys = (): Key[] => left.map((row) => cellsOf(row, own.link) as Key)
    for (const [earlier, { link }] of members.slice(0, part).entries()) {
      const groups = await lookUp(reader, { ...roots[earlier]!, columns: [] }, link, keys())
      left = left.filter((_, at) => groups[at]!.length === 0)
    }
    const found = members.map(({ table, link }, other) => {
      if (other < part) return left.map(() => [])
      return other === part && isUnique(table, link)
        ? left.map((row) => [row])
        : lookUp(reader, roots[other]!, link, keys())
    })
    return this.assemble(reader, await Promise.all(found))
  }

  private async assemble(reader: Reader, found: MatchedRows): Promise<Entry[]> {
    const texts = await Promise.all(
      this.members.map(async (member, part) => {
        const groups = found[part]!
        const written = await membersOf(
          reader,
          member,
          groups.filter((rows) => rows.length === 1).map(([row]) => row!),
        )
        let next = 0
        return groups.map((rows): Text => {
          if (rows.length <= 1) return rows.length === 0 ? '' : written[next++]!
          const message = `${rows.length} rows of ${tableLabel(member.table)} have this key of the view.`
          return problem('id-collision', message, 'Remove the duplicates, or embed that table as an array.')
        })
      }),
    )
    return this.leaders(found).map(({ at, part, row }) => {
      const start = part === 0 ? '' : ownMembers(this.keyFields, row)
      return this.entries.of(row, braced(texts.reduce((text, member) => joinTexts(text, member[at]!), start)))
    })
  }
}
