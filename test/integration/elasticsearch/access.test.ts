import { beforeAll, expect, it, onTestFinished, vi } from 'vitest'
import { connector } from '../../../src/engine/targets/elasticsearch'
import type { SearchSpec } from '../../../src/engine/targets/elasticsearch/client'
import { describeWith, uniqueName } from '../../rig'
import { contents, field, indexSpec, put, workbench } from './fixtures'

describeWith('logins and rights', ['es9-secure'], (search) => {
  const bench = workbench(search)

  // On its first start the server builds its index of users, and refuses logins that it has not cached meanwhile.
  beforeAll(async () => {
    const health = () => search.request('GET', '_cluster/health/.security?wait_for_status=yellow').catch(() => ({}))
    await vi.waitFor(async () => expect(await health()).toMatchObject({ timed_out: false }), {
      timeout: 120_000,
      interval: 500,
    })
  })

  /** The rights of a key, as `{ index pattern: privileges }`. */
  async function keyFor(
    rights: Record<string, string[]>,
  ): Promise<Partial<SearchSpec> & { id: string; secret: string }> {
    const indices = Object.entries(rights).map(([name, privileges]) => ({ names: [name], privileges }))
    const body = { name: uniqueName('key'), role_descriptors: { role: { indices } } }
    const key = await search.request<{ id: string; api_key: string; encoded: string }>(
      'POST',
      '_security/api_key',
      body,
    )
    onTestFinished(async () => void (await search.request('DELETE', '_security/api_key', { ids: [key.id] })))
    return { user: undefined, password: undefined, apiKey: key.encoded, id: key.id, secret: key.api_key }
  }

  it('names the login as the hop that failed', async () => {
    for (const wrong of [
      { password: 'wrong' },
      { user: undefined },
      { apiKey: 'a:b' },
      { password: 'wrong', server: 'elasticsearch 9' },
    ]) {
      const { hops } = await connector.test({ ...search.spec, ...wrong })
      expect(hops.map(({ level }) => level)).toEqual(['pass', 'skipped', 'pass', 'pass', 'error', 'skipped'])
    }
  })

  it('does the whole job with the rights that the pre-check asks for, and no cluster right', async () => {
    const [name, leaseIndex] = [bench.name(), bench.name()]
    const own = ['manage', 'read', 'write']
    const key = await keyFor({ [name]: own, [`${name}-*`]: own, [leaseIndex]: ['create_index', 'read', 'write'] })
    const target = bench.open({ ...key, apiKey: `${key.id}:${key.secret}`, leaseIndex })
    // This build lacks these two types, and this key may not ask beforehand.
    const spec = indexSpec(name, [
      field('price', { kind: 'decimal', precision: 5, scale: 2 }),
      field('id', { bits: 64, unsigned: true }),
    ])
    expect((await target.check([spec], 1)).filter(({ level }) => level === 'error' || level === 'warning')).toEqual([])
    const record = { run: 'a', ceiling: 1, released: false, holder: 'here' }
    expect(await target.leases!.read('shop')).toBeUndefined()
    expect(
      await target.leases!.write('shop', record, await target.leases!.write('shop', record, undefined)),
    ).toBeDefined()

    const index = await target.prepare(spec)
    expect(await put(target, index, { a: '{"price":1.50}', b: null })).toEqual([])
    expect(await contents(index)).toEqual({ a: '{"price":1.50}' })
    await target.prepare({ ...spec, fields: [...spec.fields, field('more')] })
    await target.prepare({ ...spec, generation: 2 })
    await target.generations!.swap(name, 2)
    await target.generations!.drop(name, 1, 'shop')
    expect(await target.generations!.list(name)).toEqual([{ generation: 2, live: true }])
  })

  it('names the missing rights, and classifies a write that is forbidden', async () => {
    const [allowed, other] = [indexSpec(bench.name()), indexSpec(bench.name())]
    const admin = bench.open()
    const indices = [await admin.prepare(allowed), await admin.prepare(other)]
    const key = await keyFor({ [`${allowed.name}*`]: ['all'], [`${other.name}*`]: ['read', 'view_index_metadata'] })
    const target = bench.open(key)

    const errors = (await target.check([allowed, other], 1)).filter(({ level }) => level === 'error')
    expect(errors.map(({ id }) => id)).toEqual(['lease-index', 'target-rights'])
    expect(errors[1]!.found).toBe(`no manage, write on ${other.name}, ${other.name}-000001`)
    expect((await connector.test({ ...search.spec, ...key })).hops.at(-1)).toMatchObject({
      id: 'rights',
      level: 'error',
    })
    expect(
      await target.write(
        indices.map((destination) => ({ destination, id: 'a', body: '{}' })),
        1,
      ),
    ).toMatchObject([{ at: 1, code: 'forbidden' }])
    await expect(
      target.leases!.write('shop', { run: 'a', ceiling: 1, released: false, holder: 'here' }, undefined),
    ).rejects.toMatchObject({
      code: 'forbidden',
      remedy: expect.stringContaining('leaseIndex'),
    })
    await expect(target.prepare(indexSpec(bench.name()))).rejects.toMatchObject({ code: 'forbidden' })
    expect(await (await target.attach(other))!.count()).toBe(0)
  })
})
