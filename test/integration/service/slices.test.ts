import { expect, it } from 'vitest'
import { describeWith, writeTask } from '../../rig'
import { deploy, pod } from './pods'
import { Shop } from './shop'

describeWith('slices', ['mariadb', 'opensearch'], (mysql, search) => {
  it('load as four processes under live writes, one killed and retried, and then the follower takes over', async () => {
    const shop = await Shop.open(mysql, search, 8000)
    const stopChurn = await shop.churn(8000)
    const command = await deploy(shop, shop.task, 4)
    const follower = await shop.spawn(command('follower'), pod())

    // The rate limit keeps this slice going until the kill.
    const slow = writeTask({ ...shop.task, limits: { rowsPerSecond: 400 } })
    const doomed = await shop.spawn(command('load', 2).with(1, slow), pod())
    await expect.poll(() => search.count(shop.index)).toBeGreaterThan(0)
    doomed.process.kill('SIGKILL')
    const results = await Promise.all([0, 1, 3].map((index) => shop.cli(command('load', index), pod())))
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0])
    for (const { stdout } of results) expect(JSON.parse(stdout).written).toBeGreaterThan(1000)
    await follower.waitFor(/3 of 4 slices are done/)
    expect(follower.stderr()).not.toContain('Started')

    expect(await shop.json(command('load', 2), 0, pod())).toMatchObject({ doneBefore: false })
    await follower.waitFor(/Caught up/)
    expect(await shop.json(command('load', 2), 0, pod())).toMatchObject({ doneBefore: true })
    await stopChurn()
    await expect.poll(() => shop.differences()).toEqual([])

    await search.request('DELETE', `${shop.index}/_doc/${await anyId(shop)}?refresh=true`)
    const verdicts = await Promise.all([0, 1, 2, 3].map((index) => shop.cli(command('verify', index), pod())))
    expect(verdicts.map(({ code }) => code).sort()).toEqual([0, 0, 0, 3])

    follower.process.kill('SIGTERM')
    expect(JSON.parse((await follower.exited).stdout).tasks[0].read).toBeLessThan(100)
  })

  async function anyId({ name }: Shop): Promise<number> {
    return (await mysql.query<{ id: number }>('SELECT max(id) AS id FROM ??.items', [name]))[0]!.id
  }
})
