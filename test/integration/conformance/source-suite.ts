import { afterAll, beforeAll, expect, it } from 'vitest'
import { retryOf } from '../../../src/engine/errors'
import type { Change, KeyRange, Position, Source } from '../../../src/engine/model/source'
import { tableId, type Row, type TableRef, type TableSchema } from '../../../src/engine/model/table'
import type { SourceSpec } from '../../../src/engine/model/task'
import { sourceConnector } from '../../../src/engine/sources/registry'
import { freePort } from '../../rig'

/** A table on the server: a text key, and then one column that holds a text. */
export interface SourceSubject {
  spec: SourceSpec
  table: TableRef
  /** The same spec, for another port of this machine. */
  at(port: number): SourceSpec
  create(): Promise<unknown>
  /** Inserts or replaces. */
  put(rows: [key: string, text: string][]): Promise<unknown>
  remove(key: string): Promise<unknown>
  /** Adds a column or a family. */
  alter(): Promise<unknown>
  drop(): Promise<unknown>
  /** The cell that a row has for this text. */
  cell(text: string): string
}

const KEYS = Array.from({ length: 2500 }, (_, n) => `k${String(n).padStart(4, '0')}`)
const ODD_KEYS = ['schema', 'multiget', 'z*', 'z\'\\"%_', 'z,/ +é😀']

/** Follows a log and keeps what it delivers. */
export function watch(source: Source, table: TableSchema, from: Position) {
  const changes: Change[] = []
  const stop = new AbortController()
  const schemaOf = (ref: TableRef) => (tableId(ref) === tableId(table) ? table : undefined)
  const deliver = (batch: Change[]) => void changes.push(...batch)
  const ended = source.log!.follow(from, { schemaOf, tables: () => [table], deliver }, stop.signal)
  const position = (): Position | undefined => changes.findLast((change) => change.kind === 'commit')?.position
  return {
    changes,
    position,
    /** The keys that row changes have named. */
    keys: () => changes.flatMap((change) => (change.kind === 'row' ? [(change.after ?? change.before)![0]] : [])),
    /** Waits for all that is committed now. */
    async catchUp() {
      const mark = await source.log!.visible()
      await Promise.race([ended, expect.poll(() => position() && source.log!.reached(position()!, mark)).toBe(true)])
      await source.log!.settled()
    },
    stop: () => (stop.abort(), ended),
  }
}

/** What the planner and the pipeline rely on in any source. */
export function conformsAsSource(subject: SourceSubject): void {
  const sources: Source[] = []
  const open = async (spec = subject.spec): Promise<Source> =>
    sources[sources.push((await sourceConnector(spec.kind)).open(spec, 'conformance')) - 1]!
  const rowOf = (key: string, text = `text of ${key}`): Row => [key, subject.cell(text)]
  let source: Source
  let table: TableSchema

  async function read(range: KeyRange, limit: number): Promise<Row[]> {
    const all: Row[] = []
    for (let done = false; !done;) {
      const after = all.length > 0 ? [all.at(-1)![0]!] : range.after
      const page = await source.page({ table }, { ...range, after }, limit)
      expect(page.rows.length).toBeLessThanOrEqual(limit)
      all.push(...page.rows)
      done = page.done
    }
    return all
  }

  beforeAll(async () => {
    await subject.create()
    await subject.put([...KEYS, ...ODD_KEYS].map((key) => [key, `text of ${key}`]))
    source = await open()
    table = (await source.describe([subject.table]))[0]!
  })
  afterAll(async () => {
    await Promise.all(sources.map((one) => one.close()))
    await subject.drop()
  })

  it('passes a connection test and its own check', async () => {
    const test = await (await sourceConnector(subject.spec.kind)).test(subject.spec)
    expect(test).toMatchObject({ ok: true, server: await source.info() })
    const request = { name: 'main', follow: true, selections: [{ table }], queries: [], estimatedSeconds: 1 }
    expect((await source.check(request)).filter(({ level }) => level === 'error')).toEqual([])
  })

  it('says that a closed port is unreachable, and worth another try', async () => {
    const error = await (await open(subject.at(await freePort()))).info().catch((error: unknown) => error)
    expect(error).toMatchObject({ code: 'unreachable' })
    expect(retryOf(error)).toBe('backoff')
  })

  it('lists and describes a table, and leaves out one that does not exist', async () => {
    expect(await source.listTables()).toContainEqual(expect.objectContaining(subject.table))
    const absent = { ...subject.table, name: `${subject.table.name}_absent` }
    expect(await source.describe([absent, subject.table])).toMatchObject([{ ...subject.table, columns: table.columns }])
    expect(table.key).toEqual([table.columns[0]!.name])
    await expect(source.page({ table: { ...table, ...absent } }, {}, 1)).rejects.toMatchObject({
      code: 'table-missing',
    })
    const lookup = source.lookup({ table: { ...table, ...absent } }, table.key, [['k0001']])
    await expect(lookup).rejects.toMatchObject({ code: 'table-missing' })
  })

  it('gives every row once and in order, by pages, by ranges and by stream', async () => {
    const all = await read({}, 700)
    expect(all.slice(0, KEYS.length)).toEqual(KEYS.map((key) => rowOf(key)))
    expect(all.slice(KEYS.length).sort()).toEqual(ODD_KEYS.map((key) => rowOf(key)).sort())
    const cuts = await source.split(table, 4)
    expect(cuts.length).toBeLessThan(4)
    const ranges = [undefined, ...cuts].map((after, at) => ({ after, upTo: cuts[at] }))
    expect((await Promise.all(ranges.map((range) => read(range, 1000)))).flat()).toEqual(all)
    const streamed: Row[] = []
    for await (const rows of source.stream({ table })) streamed.push(...rows)
    expect(streamed.sort()).toEqual(all.sort())
    expect(await source.count({ table })).toBe(all.length)
  })

  it('leaves the start of a range out and its end in', async () => {
    const range = { after: ['k0010'], upTo: ['k0013'] }
    expect(await read(range, 2)).toEqual(['k0011', 'k0012', 'k0013'].map((key) => rowOf(key)))
    expect(await source.count({ table }, range)).toBe(3)
    expect(await read({ after: ['k0013'], upTo: ['k0013'] }, 5)).toEqual([])
  })

  it('looks up any keys, in the order asked', async () => {
    const keys = [...ODD_KEYS, 'absent', 'k0007', 'k0007', '', ...KEYS.slice(1000, 1900).reverse()]
    const found = await source.lookup(
      { table },
      table.key,
      keys.map((key) => [key]),
    )
    expect(found).toEqual(keys.map((key) => (key === 'absent' || key === '' ? [] : [rowOf(key)])))
    expect(await source.lookup({ table }, table.key, [['absent']])).toEqual([[]])
  })

  it('reports each change before the position that covers it, by its row or by a rescan', async () => {
    const log = watch(source, table, await source.log!.visible())
    await subject.put([
      ['new', 'one'],
      ['k0001', 'changed'],
    ])
    await log.catchUp()
    expect(log.keys()).toEqual(expect.arrayContaining(['new', 'k0001']))
    const trusted = log.changes.flatMap((change) => (change.kind === 'row' && !change.doubtful ? [change.after] : []))
    for (const image of trusted) expect([rowOf('new', 'one'), rowOf('k0001', 'changed')]).toContainEqual(image)
    expect(await source.lookup({ table }, table.key, [['k0001']])).toEqual([[rowOf('k0001', 'changed')]])

    log.changes.length = 0
    await subject.remove('new')
    const tells = (change: Change): boolean => change.kind === 'rescan' || (change.kind === 'row' && !change.after)
    await expect.poll(() => log.changes.some(tells)).toBe(true)
    await log.stop()
  })

  it('resumes from a position in another process, and misses nothing that happened meanwhile', async () => {
    const first = watch(source, table, await source.log!.visible())
    await first.catchUp()
    await first.stop()
    await subject.remove('k0002')
    const successor = await open()
    const log = watch(successor, table, first.position()!)
    await log.catchUp()
    await log.stop()
    expect(log.keys().includes('k0002') || log.changes.some(({ kind }) => kind === 'rescan')).toBe(true)
    expect(successor.log!.reached(log.position()!, first.position()!)).toBe(true)
    expect(successor.log!.reached(first.position()!, log.position()!)).toBe(false)
    expect(successor.log!.format(log.position()!)).toMatch(/\d/)
  })

  it('reports a change of schema', async () => {
    const before = await source.log!.visible()
    await subject.alter()
    const log = watch(source, table, before)
    await log.catchUp()
    await log.stop()
    const named = log.changes.flatMap((change) => (change.kind === 'schema' ? change.tables : []))
    expect(named).toContainEqual(subject.table)
    expect((await source.describe([subject.table]))[0]!.columns).toHaveLength(3)
  })
}
