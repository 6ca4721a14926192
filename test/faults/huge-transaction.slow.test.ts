import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { Scene } from '../cases/scene'
import { describeWith, spawnMillrace, tempDir, writeTask } from '../rig'
import { HttpProxy } from './http-proxy'
import { TcpProxy } from './tcp-proxy'

const LIMIT_MB = 300

function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024
}

describeWith('One huge transaction into a stalled target', ['mariadb', 'opensearch'], (mysql, search) => {
  const shapes = [
    { title: 'a million rows', rows: 1_000_000, pad: 'REPEAT(MD5(seq), 6)' },
    { title: '500 rows of a megabyte', rows: 500, pad: "REPEAT(' ', 1000000)" },
  ]
  it.for(shapes)(
    `keeps the engine under ${LIMIT_MB} MB with $title`,
    { timeout: 1_200_000 },
    async ({ rows, pad }, context) => {
      context.skip(process.platform !== 'linux', 'Peak memory is read from /proc.')
      const source = await TcpProxy.start(mysql)
      const target = await HttpProxy.start(search.url)
      await Scene.play(mysql, search, async (scene) => {
        await scene.sql("CREATE TABLE t(id INT PRIMARY KEY, pad MEDIUMTEXT); INSERT INTO t VALUES (0, 'first')")
        const { task } = scene.replicate([{ from: '$db.t', fields: { pad: { type: 'text', index: false } } }], {
          sources: { main: { ...mysql.spec, port: source.port } },
          target: { ...search.spec, url: target.url },
        })
        const engine = await spawnMillrace(['run', writeTask(task), '--state', tempDir()])
        try {
          const count = (): Promise<number> => search.count(`${scene.database}_t`).catch(() => 0)
          await expect.poll(count).toBe(1)
          let release = (): void => undefined
          const stall = new Promise<void>((resolve) => (release = resolve))
          target.onBulk = () => stall
          await scene.sql(`INSERT INTO t SELECT seq, ${pad} FROM seq_1_to_${rows}`)

          // The engine has pushed back once the socket stands still, far short of the transaction's end.
          let seen = 0
          const standsStill = (): boolean => seen === (seen = source.bytesFromServer) && seen > 1 << 20
          await expect.poll(standsStill, { interval: 5000 }).toBe(true)
          expect(seen).toBeLessThan(100 << 20)
          release()
          await expect.poll(count, { timeout: 900_000, interval: 3000 }).toBe(rows + 1)
          const peak = peakMegabytes(engine.process.pid!)
          await context.annotate(`Peak: ${peak.toFixed(0)} MB`)
          expect(peak).toBeLessThan(LIMIT_MB)
        } finally {
          engine.process.kill('SIGKILL')
        }
      }).finally(() => Promise.all([source.close(), target.close()]))
    },
  )
})
