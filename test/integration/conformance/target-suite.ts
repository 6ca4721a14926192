import { parse } from 'lossless-json'
import { beforeAll, expect, it } from 'vitest'
import { retryOf } from '../../../src/engine/errors'
import type { Destination, IndexSpec, Target } from '../../../src/engine/model/target'
import { targetConnector } from '../../../src/engine/targets/registry'
import { freePort, uniqueName } from '../../rig'
import { field, indexOf, integer, scanAll, type TargetBench } from './target-bench'

const ODD_IDS = [
  'schema',
  'scanner',
  'multiget',
  'a*',
  'a',
  'a,b',
  'a/b',
  '..',
  'a+b c',
  '%41',
  'o\'k"',
  'ß😀',
  '_doc',
  '?#&=;',
  '\\x41',
  'A',
]

/** What the pipeline and verification rely on in any target. `longType` is its name for a 64-bit integer. */
export function conformsAsTarget(bench: TargetBench, longType: string): void {
  const price = field('price', { kind: 'decimal', precision: 30, scale: 4 })
  const fields = [field('title'), integer('amount', { type: longType }), price]
  const task = uniqueName('task')
  let target: Target
  let index: IndexSpec
  let main: Destination

  const expectStored = async (destination: Destination, id: string, document: object | string): Promise<void> => {
    const body = typeof document === 'string' ? document : JSON.stringify(document)
    const [stored] = await destination.get([id])
    expect(stored && parse(stored)).toEqual(parse(destination.asStored?.(body) ?? body))
  }

  beforeAll(async () => {
    target = await bench.open({}, task)
    index = indexOf(bench.name(), fields)
    main = await target.prepare(index)
  })

  it('passes a connection test, and names its server', async () => {
    const test = await (await targetConnector(bench.spec.kind)).test(bench.spec)
    expect(test).toMatchObject({ ok: true, server: await target.info() })
    expect(test.server?.version).toMatch(/^\d+\.\d+/)
  })

  it('says that a closed port is unreachable, and worth another try', async () => {
    const url = `http://127.0.0.1:${await freePort()}`
    const error = await (await bench.open({ url })).prepare(index).catch((error: unknown) => error)
    expect(error).toMatchObject({ code: 'unreachable' })
    expect(retryOf(error)).toBe('backoff')
    const test = await (await targetConnector(bench.spec.kind)).test({ ...bench.spec, url })
    expect(test.hops.find(({ level }) => level === 'error')?.id).toBe('port')
  })

  it('checks, proposes and attaches without creating anything', async () => {
    const absent = indexOf(bench.name(), fields)
    expect((await target.check([absent], 1000)).filter(({ level }) => level === 'error')).toEqual([])
    const proposal = await target.propose(absent, undefined)
    expect(proposal.fields.map(({ path }) => path)).toEqual(expect.arrayContaining(['title', 'amount', 'price']))
    expect(await target.attach(absent)).toBeUndefined()
    expect(await target.inspect([absent, index])).toMatchObject([
      undefined,
      { claims: [{ task, owns: true }], identity: main.identity },
    ])
    expect(main).toMatchObject({ owned: true, empty: true })
    expect(target.traits.refuseName(index.name)).toBeUndefined()
    expect(target.traits.refuseName('a b,"c"')).toBeTruthy()
  })

  it('keeps every digit and character', async () => {
    const body = (last: number): string =>
      `{"title":"é \\"😀\\"\\n\\\\","amount":900719925474099${last},"price":12345678901234567890.123${last}}`
    expect(await bench.write(target, main, { exact: body(3) })).toEqual([])
    await expectStored(main, 'exact', body(3))
    const [stored] = await main.get(['exact'])
    expect(stored).toContain('9007199254740993')
    expect(stored).toContain('12345678901234567890.1233')
    expect(JSON.parse(stored!).title).toBe('é "😀"\n\\')
    expect(main.asStored?.(body(2)) ?? body(2)).not.toBe(stored)
  })

  it('replaces the whole document', async () => {
    for (const document of [{ title: 'old', amount: 1, price: 2 }, { title: null, amount: 3 }, { title: null }]) {
      expect(await bench.write(target, main, { whole: document })).toEqual([])
      await expectStored(main, 'whole', document)
    }
    expect((await main.get(['whole']))[0]).not.toMatch(/old|3/)
  })

  it('takes any id, and deletes exactly that one', async () => {
    const longest = 'k'.repeat(target.traits.maxIdBytes)
    const ids = [...ODD_IDS, longest]
    expect(await bench.write(target, main, Object.fromEntries(ids.map((id) => [id, { title: id }])))).toEqual([])
    const titles = async (): Promise<unknown[]> => (await main.get(ids)).map((body) => body && JSON.parse(body).title)
    expect(await titles()).toEqual(ids)
    expect((await scanAll(main, { idsOnly: true })).map(({ id }) => id)).toEqual(expect.arrayContaining(ids))
    const kept = ['a', 'A']
    const doomed = [...ids.filter((id) => !kept.includes(id)), 'never-written']
    expect(await bench.write(target, main, Object.fromEntries(doomed.map((id) => [id, null])))).toEqual([])
    expect(await titles()).toEqual(ids.map((id) => (kept.includes(id) ? id : undefined)))
  })

  it('never loses a put that follows a delete', async () => {
    for (let round = 0; round < 25; round++) {
      await bench.write(target, main, { flicker: null })
      await bench.write(target, main, { flicker: { amount: round } })
      await expectStored(main, 'flicker', { amount: round })
    }
  })

  it('lets no older write replace a newer one, if it says that it fences', async (context) => {
    context.skip(!target.traits.fenced, 'This target does not fence.')
    const stale = bench.version(target)
    await bench.write(target, main, { fenced: { amount: 2 }, buried: null })
    const failures = await bench.write(
      target,
      main,
      { fenced: { title: 'x', amount: 1 }, buried: { amount: 1 } },
      stale,
    )
    expect(failures[0]).toMatchObject({ at: 0, code: 'version-conflict' })
    await expectStored(main, 'fenced', { amount: 2 })
    expect(await main.get(['buried'])).toEqual([undefined])
  })

  it('refuses a bad document alone', async () => {
    const failures = await bench.write(target, main, { r1: { amount: 1 }, r2: { amount: 'many' }, r3: { amount: 3 } })
    expect(failures).toMatchObject([{ at: 1, code: 'document-refused', message: expect.stringContaining('amount') }])
    expect((await main.get(['r1', 'r2', 'r3'])).map(Boolean)).toEqual([true, false, true])
  })

  it('scans and counts every document once, and writes two indices in one call', async () => {
    const keyed = await target.prepare(indexOf(bench.name(), [integer('n'), field('part'), field('title')], 2))
    const writes = Array.from({ length: 3000 }, (_, n) => ({
      destination: keyed,
      id: `${n - 5}_p\\_${n % 3}`,
      body: JSON.stringify({ n: n - 5, part: `p_${n % 3}`, title: `row ${n}` }),
    }))
    const other = { destination: main, id: 'beside', body: '{"amount":7}' }
    expect(await target.write([...writes, other], bench.version(target))).toEqual([])
    await expectStored(main, other.id, other.body)
    const stored = await scanAll(keyed)
    expect(stored.map(({ id }) => id).sort()).toEqual(writes.map(({ id }) => id).sort())
    expect(await keyed.get(stored.map(({ id }) => id))).toEqual(stored.map(({ body }) => body))
    const reduced = await scanAll(keyed, { reduce: (body) => `<${body}>` })
    expect(reduced).toEqual(stored.map(({ id, body }) => ({ id, body: `<${body}>` })))
    expect(await keyed.count()).toBe(3000)
    const matching = await scanAll(keyed, { idsOnly: true, where: { field: 'n', values: [7, '8'] } })
    expect(matching.map(({ id }) => id)).toEqual(expect.arrayContaining(['7_p\\_0', '8_p\\_1']))
  })

  it('resumes its own index under the same identity, and adds new fields to it', async () => {
    const again = await bench.open({}, task)
    const wider = await again.prepare({ ...index, fields: [...fields, field('added')] })
    expect(wider).toMatchObject({ identity: main.identity, owned: true, empty: false })
    expect(await bench.write(again, wider, { wide: { title: 't', added: 'new' } })).toEqual([])
    expect((await wider.get(['wide']))[0]).toContain('new')
    const narrower = await again.prepare(index)
    await bench.write(again, narrower, { wide: { title: 't' } })
    expect((await wider.get(['wide']))[0]).not.toContain('new')
  })

  it("applies the policy for another writer's index, once", async () => {
    const shared = indexOf(bench.name(), fields)
    await bench.write(target, await target.prepare(shared), { theirs: { amount: 1 } })
    await expect((await bench.open()).prepare(shared)).rejects.toMatchObject({ code: 'index-occupied' })
    const kept = await (await bench.open({ existing: 'keep' })).prepare(shared)
    expect(kept).toMatchObject({ owned: false, empty: false })
    await expectStored(kept, 'theirs', { amount: 1 })
    expect((await (await bench.open({ existing: 'keep', own: true })).prepare(shared)).owned).toBe(true)

    for (const existing of ['empty', 'recreate'] as const) {
      const taker = await bench.open({ existing })
      const taken = await taker.prepare(shared)
      expect(taken).toMatchObject({ owned: true, empty: true })
      expect(await scanAll(taken)).toEqual([])
      expect(await bench.write(taker, taken, { theirs: { amount: 2 } })).toEqual([])
      await expectStored(await taker.prepare(shared), 'theirs', { amount: 2 })
    }
  })

  it('says that a dropped index is missing, and gives its successor another identity', async () => {
    const doomed = indexOf(bench.name(), fields)
    const first = await target.prepare(doomed)
    await bench.write(target, first, { one: { amount: 1 } })
    await bench.drop(doomed.name)
    await expect(scanAll(first)).rejects.toMatchObject({ code: 'index-missing' })
    const second = await target.prepare(doomed)
    expect(second.identity).not.toBe(first.identity)
    expect(second.empty).toBe(true)
  })

  it('gives a lease to one of two rivals', async () => {
    const [mine, theirs] = [target.leases!, (await bench.open()).leases!]
    const name = uniqueName('lease')
    const record = (run: string) => ({ run, ceiling: 2 ** 51, released: true, holder: 'here', lateUntil: 5 })
    expect(await mine.read(name)).toBeUndefined()
    let stamp: string | undefined
    for (let round = 0; round < 4; round++) {
      const runs = [`a${round}`, `b${round}`]
      const stamps = await Promise.all([mine, theirs].map((leases, at) => leases.write(name, record(runs[at]!), stamp)))
      expect(stamps.filter(Boolean)).toHaveLength(1)
      stamp = stamps.find(Boolean)
      expect(await theirs.read(name)).toEqual({ stamp, record: record(runs[stamps.indexOf(stamp)]!) })
    }
  })
}
