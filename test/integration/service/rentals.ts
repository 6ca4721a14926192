import { expect, it, onTestFinished } from 'vitest'
import type { TaskStatus } from '../../../src/engine/api'
import { Store } from '../../../src/engine/store'
import {
  describeWith,
  loadRentals,
  millrace,
  RENTALS_COUNTS,
  type SearchName,
  spawnMillrace,
  type SqlName,
  tempDir,
  writeTask,
} from '../../rig'

const TOTAL = Object.values(RENTALS_COUNTS).reduce((sum, rows) => sum + rows)

/** The main job, as a user types it. */
export function rentalsFromTheCommandLine(source: SqlName, target: SearchName): void {
  describeWith(`a whole database from ${source} into ${target}`, [source, target], (mysql, search) => {
    it('checks, survives kill -9 in mid-load, follows and verifies', async () => {
      const name = await loadRentals(mysql)
      onTestFinished(async () => void (await Promise.all([mysql.dropDatabase(name), search.dropIndices(name)])))
      const task = {
        version: 1,
        name,
        sources: { main: mysql.spec },
        target: search.spec,
        tables: [{ from: `${name}.*` }],
        limits: { selfCheckRowsPerSecond: 0 },
      }
      const [file, state] = [writeTask(task), tempDir()]
      const json = async <T>(...args: string[]): Promise<T> => {
        const { code, stdout, stderr } = await millrace([...args, '--state', state, '--json'])
        expect(code, stdout + stderr).toBe(0)
        return JSON.parse(stdout) as T
      }

      expect(await json('check', file)).toMatchObject({
        ok: true,
        tasks: [{ indices: { length: Object.keys(RENTALS_COUNTS).length } }],
      })
      expect(await search.request('GET', `${name}*/_alias`)).toEqual({})

      // The rate limit keeps the load going until the kill, however fast the machine is.
      const first = await spawnMillrace([
        'run',
        writeTask({ ...task, limits: { ...task.limits, rowsPerSecond: 2000 } }),
        '--state',
        state,
      ])
      onTestFinished(() => void first.process.kill('SIGKILL'))
      const store = new Store(state)
      onTestFinished(() => store.close())
      await expect.poll(() => store.task(name).status.get()?.written ?? 0).toBeGreaterThan(2000)
      first.process.kill('SIGKILL')
      await first.exited
      expect(await search.count(`${name}_*`)).toBeLessThan(TOTAL)

      await json('run', file, '--until-caught-up')
      for (const [table, rows] of Object.entries(RENTALS_COUNTS))
        expect(await search.count(`${name}_${table}`), table).toBe(rows)

      await mysql.query(`USE ${name}; INSERT INTO actor (actor_id, first_name, last_name) VALUES (201, 'NEW', 'ACTOR');
          UPDATE film SET rental_rate = 9.99 WHERE film_id = 1; DELETE FROM payment WHERE payment_id = 1`)
      const { tasks } = await json<{ tasks: TaskStatus[] }>('run', file, '--until-caught-up')
      expect(tasks[0]!.written).toBeLessThan(100)
      expect(await search.document(`${name}_actor`, 201)).toMatchObject({ first_name: 'NEW' })
      expect(await search.document(`${name}_film`, 1)).toMatchObject({ rental_rate: 9.99 })
      expect(await search.document(`${name}_payment`, 1)).toBeUndefined()
      await json('verify', file)
    })
  })
}
