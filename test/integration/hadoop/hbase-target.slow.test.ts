import { afterAll, afterEach, beforeAll, expect, it } from 'vitest'
import type { Destination, Target } from '../../../src/engine/model/target'
import { describeWith, uniqueName } from '../../rig'
import { field, indexOf, scanAll } from '../conformance/target-bench'
import { hbaseBench } from '../conformance/target-benches'
import { gatewayProxy, HbaseRest, type GatewayProxy } from './gateways'

describeWith('the HBase target', ['hbase'], (hbase) => {
  const bench = hbaseBench(hbase)
  const rest = new HbaseRest(hbase.url)
  const fields = [field('a'), field('b'), field('g:c')]
  let proxy: GatewayProxy
  beforeAll(async () => void (proxy = await gatewayProxy(hbase.url)))
  afterEach(() => (proxy.intercept = undefined))
  afterAll(() => proxy.close())

  /** A target that holds its lease, as in a run. */
  async function running(lateUntil = 0): Promise<{ target: Target; table: Destination; task: string }> {
    const task = uniqueName('task')
    const target = await bench.open({ url: proxy.url }, task)
    await target.leases!.write(task, { run: 'r', ceiling: 0, released: false, holder: 'here', lateUntil }, undefined)
    return { target, task, table: await target.prepare(indexOf(bench.name(), fields)) }
  }
  const requests = (pattern: RegExp): number => proxy.seen.filter((line) => pattern.test(line)).length

  it("writes strings by default, and typed cells as Java's Bytes class does", async () => {
    const cells: [type: string, json: string, hex: string][] = [
      ['string', '12.50', '31322e3530'],
      ['boolean', 'true', 'ff'],
      ['byte', '-128', '80'],
      ['short', '258', '0102'],
      ['int', '-2', 'fffffffe'],
      ['long', '9223372036854775807', '7fffffffffffffff'],
      ['float', '1.5', '3fc00000'],
      ['double', '-2.5', 'c004000000000000'],
      ['decimal', '1.28', '000000020080'],
      ['date', '"1970-01-01T01:00:01+01:00"', '00000000000003e8'],
    ]
    const plain = [field('blob', { kind: 'binary' }), field('tags', { kind: 'set' }), field('json', { kind: 'json' })]
    const index = {
      ...indexOf(bench.name(), [...cells.map(([type]) => field(type, {}, { type })), ...plain]),
      family: 'd',
    }
    const target = await bench.open()
    const table = await target.prepare(index)
    const body = `{${cells.map(([type, json]) => `"${type}":${json}`)},"blob":"AP8=","tags":["x","y"],"json":{"n": 1.10}}`
    expect(await bench.write(target, table, { 1: body, 2: { byte: 128 } })).toMatchObject([
      { at: 1, code: 'document-refused' },
    ])
    const typed = Object.fromEntries(cells.map(([type, , hex]) => [`d:${type}`, hex]))
    expect(await rest.row(index.name, '1', 'hex')).toMatchObject({ ...typed, 'd:blob': '00ff' })
    expect(await rest.row(index.name, '1')).toMatchObject({ 'd:tags': 'x,y', 'd:json': '{"n": 1.10}' })
    expect(await table.get(['1'])).toEqual([table.asStored!(body)])
    await rest.put(index.name, [['1', { 'd:short': '258' }]], bench.version(target))
    expect(await table.get(['1'])).not.toEqual([table.asStored!(body)])
  })

  it('loads rows with NULLs in one request, and later deletes only where a cell is left over', async () => {
    const { target, table } = await running()
    const rows = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`r${n}`, { a: 'x', b: null, 'g:c': 'y' }]))
    proxy.seen.length = 0
    expect(await bench.write(target, table, rows)).toEqual([])
    expect(proxy.seen).toEqual([`PUT /${table.name}/row`])
    expect(await bench.write(target, table, { ...rows, r7: { a: 'z' } })).toEqual([])
    expect(requests(/^DELETE (?!.*scanner)/)).toBe(1)
    expect(await rest.row(table.name, 'r7')).toEqual({ 'f:a': 'z' })
  })

  it('lets no cell of a lost request show up after the row has moved on', async () => {
    const { target, table } = await running()
    let land = (): Promise<unknown> => Promise.resolve()
    proxy.intercept = (request) => (request.method === 'PUT' ? ((land = request.forward), 'drop') : undefined)
    await expect(bench.write(target, table, { r: { a: '1', b: 'late' } })).rejects.toMatchObject({
      code: 'disconnected',
    })
    proxy.intercept = undefined
    await bench.write(target, table, { r: { a: '2', b: null } })
    expect(await land()).toMatchObject({ status: 200 })
    expect(await rest.row(table.name, 'r')).toEqual({ 'f:a': '2' })
  })

  it('does the same for the requests of a run that was cut off', async () => {
    const { target, table } = await running(Date.now() + 600_000)
    const earlier = bench.version(target)
    await bench.write(target, table, { r: { a: '2', b: null } })
    await rest.put(table.name, [['r', { 'f:a': '1', 'f:b': 'late' }]], earlier)
    expect(await rest.row(table.name, 'r')).toEqual({ 'f:a': '2' })
  })

  it('refuses a row with an oversized cell alone', async () => {
    const { target, table } = await running()
    const failures = await bench.write(target, table, { r1: { a: '1' }, r2: { b: 'x'.repeat(11e6) }, r3: { a: '3' } })
    expect(failures).toMatchObject([{ at: 1, code: 'too-large', message: expect.stringContaining('f:b') }])
    expect((await scanAll(table)).map(({ id }) => id)).toEqual(['r1', 'r3'])
  })

  it("leaves another's descriptor and families alone, and names a family that is missing", async () => {
    const name = bench.name()
    await rest.create(name, { name: 'f', VERSIONS: '3' }, 'theirs')
    await rest.put(
      name,
      [
        ['r', { 'theirs:x': 'kept' }],
        [Buffer.of(0xff, 0), { 'f:a': 'binary key' }],
      ],
      1000,
    )
    const target = await bench.open({ existing: 'keep', own: true })
    const before = await rest.families(name)
    const table = await target.prepare(indexOf(name, fields.slice(0, 2)))
    const [foreign] = await scanAll(table)
    await bench.write(target, table, { r: { a: '1' } })
    await bench.write(target, table, { r: null, [foreign!.id]: null })
    expect(await table.count()).toBe(0)
    expect(await rest.row(name, 'r')).toEqual({ 'theirs:x': 'kept' })

    const guest = await bench.open({ existing: 'keep' })
    const refusal = { code: 'mapping-conflict', message: expect.stringContaining('no column family g') }
    await expect(guest.prepare(indexOf(name, fields))).rejects.toMatchObject(refusal)
    expect(await rest.families(name)).toEqual(before)
    await target.prepare(indexOf(name, fields))
    expect(await rest.families(name)).toEqual(
      expect.arrayContaining([...before!, expect.objectContaining({ name: 'g' })]),
    )
  })

  it('notices a dropped family or table, and asks for a new load', async () => {
    const { target, table } = await running()
    await bench.write(target, table, { r: { a: '1', 'g:c': '2' } })
    await rest.replaceFamilies(table.name, 'f')
    await expect(scanAll(table)).rejects.toMatchObject({ code: 'index-missing' })
    expect(await bench.write(target, table, { s: { 'g:c': '3' } })).toMatchObject([{ code: 'index-missing' }])
    await rest.drop(table.name)
    expect(await bench.write(target, table, { r: null })).toMatchObject([{ code: 'index-missing' }])
    expect((await target.prepare(indexOf(table.name, fields))).identity).not.toBe(table.identity)
  })

  it('creates a namespace, and tables named like routes', async () => {
    const namespace = uniqueName('ns')
    const target = await bench.open({ existing: 'recreate' })
    for (const name of [`${namespace}:t`, 'default:version']) {
      const table = await target.prepare(indexOf(name, fields))
      await bench.write(target, table, { r: { a: name } })
      expect(await rest.row(name, 'r')).toEqual({ 'f:a': name })
      await rest.drop(name)
    }
    await rest.send('DELETE', `namespaces/${namespace}`)
  })

  it('never sends a dangerous key to a gateway that knows no base64', async () => {
    proxy.intercept = (request) => void (request.path = request.path.replace(/[?&]e=\w+/, ''))
    const { target, table } = await running()
    const unsafe = ['schema', 'regions', 'a*', '..', 'multiget1']
    const ids = [...unsafe, 'a', 'a,b/c+d é', '%41;x']
    const all = (body: object | null) => Object.fromEntries(ids.map((id) => [id, body]))
    expect(await bench.write(target, table, all({ a: '1' }))).toEqual([])
    expect((await table.get(ids)).filter(Boolean)).toHaveLength(ids.length)
    const { a: _spared, ...doomed } = all(null)
    expect(await bench.write(target, table, doomed)).toMatchObject(
      unsafe.map((_, at) => ({ at, code: 'document-refused' })),
    )
    expect((await scanAll(table)).map(({ id }) => id).sort()).toEqual([...unsafe, 'a'].sort())
  })

  it('explains a read-only gateway and a refused login', async () => {
    const { target, table } = await running()
    proxy.intercept = ({ method }) => (method === 'PUT' ? new Response('Forbidden', { status: 403 }) : undefined)
    expect(await bench.write(target, table, { r: { a: '1' } })).toMatchObject([{ code: 'forbidden' }])
    proxy.intercept = () => new Response('', { status: 401 })
    await expect(target.info()).rejects.toMatchObject({ code: 'login-failed' })
    proxy.intercept = () => new Response('<html></html>')
    await expect(target.info()).rejects.toMatchObject({ code: 'wrong-server' })
  })
})
