import type { SqlServer } from '../rig'

const isMariadb = (server: SqlServer): boolean => server.name === 'mariadb'

export async function logEnd(server: SqlServer): Promise<{ file: string; offset: number }> {
  const [end] = await server.query<{ File: string; Position: number }>(
    isMariadb(server) ? 'SHOW MASTER STATUS' : 'SHOW BINARY LOG STATUS',
  )
  return { file: end!.File, offset: Number(end!.Position) }
}

/** Leaves one new file. The server keeps a file that a dump still reads, or that recovery needs, so this may take a while. */
export async function purgeLogs(server: SqlServer): Promise<void> {
  await endDumps(server)
  await server.query('FLUSH BINARY LOGS')
  while ((await server.query('SHOW BINARY LOGS')).length > 1) {
    await server.query('FLUSH ENGINE LOGS; DO SLEEP(0.1); PURGE BINARY LOGS TO ?', [(await logEnd(server)).file])
  }
}

export async function resetLogs(server: SqlServer, firstNumber = 1): Promise<void> {
  await endDumps(server)
  await server.query(`RESET ${isMariadb(server) ? 'MASTER' : 'BINARY LOGS AND GTIDS'} TO ${firstNumber}`)
}

/** A dump outlives its client until its next heartbeat fails. */
async function endDumps(server: SqlServer): Promise<void> {
  const dumps = "SELECT 1 FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'"
  while ((await server.query(dumps)).length) await server.query('DO SLEEP(0.1)')
}

/** While on, a commit is logged and then waits, invisible, for a replica that does not exist. */
export async function holdCommits(server: SqlServer, on: boolean): Promise<void> {
  const prefix = `rpl_semi_sync_${isMariadb(server) ? 'master' : 'source'}`
  await server.query(
    `SET GLOBAL ${prefix}_wait_point = 'AFTER_SYNC', GLOBAL ${prefix}_timeout = 600000, GLOBAL ${prefix}_enabled = ${Number(on)}`,
  )
}

export async function replicate(replica: SqlServer, primary: SqlServer): Promise<void> {
  await replica.query(
    isMariadb(replica)
      ? "CHANGE MASTER TO MASTER_HOST = ?, MASTER_PORT = ?, MASTER_USER = 'root', MASTER_USE_GTID = slave_pos; START REPLICA"
      : "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1; START REPLICA",
    [primary.host, primary.port],
  )
}
