import { expect, it, onTestFinished } from 'vitest'
import { Scene } from '../cases/scene'
import { describeWith, scratchSql } from '../rig'
import { Dice } from './chaos/dice'
import { Operator } from './chaos/operator'
import { TcpProxy } from './tcp-proxy'

const SEED = process.env.SEED ?? '1'
const STEPS = 2 * Number(process.env.CHAOS_KILLS ?? 4)

describeWith('Chaos with an operator', ['mariadb', 'opensearch'], (mysql, search) => {
  it(
    `loses nothing, and is never green while wrong, in ${STEPS} steps (seed ${SEED})`,
    { timeout: 300_000 + STEPS * 30_000 },
    async ({ annotate }) => {
      const [staging, proxy] = await Promise.all([scratchSql('mariadb'), TcpProxy.start(mysql)])
      onTestFinished(async () => void (await Promise.all([staging.remove(), proxy.close()])))
      await Scene.play(mysql, search, async (scene) => {
        const operator = new Operator(scene, staging, proxy, new Dice(`${SEED} operator`))
        const done: string[] = []
        let greens = 0
        try {
          await operator.setUp()
          await expect.poll(() => operator.expectHonestStatus('the start')).toBe(true)
          for (let step = 0; step < STEPS; step++) {
            done.push(await operator.act())
            if (await operator.expectHonestStatus(done.join())) greens++
            await operator.expectNothingLost(done.join())
          }
          await operator.finish()
          await operator.expectNothingLost(done.join())
        } finally {
          await operator.tearDown()
        }
        await annotate(`${greens} of ${STEPS} steps ended green: ${done.join()}`)
      })
    },
  )
})
