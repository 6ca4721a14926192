import { expect, it } from 'vitest'
import { describeWith, loadRentals, RENTALS_COUNTS, scratchSql, uniqueName } from '../rig'

describeWith('the rig', ['mariadb', 'opensearch'], (mysql, search) => {
  it('loads the rental shop under a name of its own', async () => {
    const database = await loadRentals(mysql)
    const counts: Record<string, number> = {}
    for (const table of Object.keys(RENTALS_COUNTS)) {
      counts[table] = (await mysql.query<{ n: number }>('SELECT COUNT(*) n FROM ??.??', [database, table]))[0]!.n
    }
    await mysql.dropDatabase(database)
    expect(counts).toEqual(RENTALS_COUNTS)
  })

  it('reads documents back, and drops indices by prefix', async () => {
    const index = uniqueName('rig')
    await search.request('PUT', `${index}/_doc/1`, { word: 'weir' })
    expect([await search.count(index), await search.document(index, 1)]).toEqual([1, { word: 'weir' }])
    await search.dropIndices(index)
    expect(await search.document(index, 1)).toBeUndefined()
  })

  it('restarts a scratch server with its data and new flags', async ({ onTestFinished }) => {
    const scratch = await scratchSql('mariadb', ['--server-id=7'])
    onTestFinished(scratch.remove)
    const database = await scratch.createDatabase()
    await scratch.stop('SIGKILL')
    await scratch.start(['--server-id=8'])
    expect(
      await scratch.query('SELECT @@server_id id FROM information_schema.schemata WHERE schema_name = ?', [database]),
    ).toEqual([{ id: 8 }])
  })
})
