import { MillraceError } from '../../../errors'
import { errnoOf } from '../sql/errors'
import type { Login } from '../sql/pool'
import { atLeast, type Server } from '../sql/server'
import { normalSet } from './gtids'
import type { Coordinates } from './position'

const ACCESS_DENIED = 1227

export interface LogEnd extends Coordinates {
  /** The server's `binlog-do-db` and `binlog-ignore-db` lists. */
  only: string[]
  ignored: string[]
}

/** The end of the last transaction that was logged, visible or not. */
export async function logEnd({ session, server }: Login): Promise<LogEnd> {
  const statement = !server.mariadb && atLeast(server, '8.2') ? 'SHOW BINARY LOG STATUS' : 'SHOW MASTER STATUS'
  const [status] = await session.records(statement).catch(explainDenial)
  if (!status) throw new MillraceError('log-off', 'The server keeps no binary log.')
  const list = (names = ''): string[] => names.split(',').filter(Boolean)
  return {
    file: status.File!,
    offset: Number(status.Position),
    only: list(status.Binlog_Do_DB),
    ignored: list(status.Binlog_Ignore_DB),
  }
}

/** Each file that the server still holds, with its end, oldest first. */
export async function logFiles({ session }: Login): Promise<Coordinates[]> {
  const rows = await session.query('SHOW BINARY LOGS').catch(explainDenial)
  return rows.map(([file, size]) => ({ file: String(file), offset: Number(size) }))
}

/** The GTIDs that MariaDB has logged, or that MySQL has made visible. Undefined if it uses none. */
export async function currentGtids({ session, server }: Login): Promise<string | undefined> {
  if (server.mariadb) return String((await session.query('SELECT @@GLOBAL.gtid_binlog_pos'))[0]![0])
  const [mode, executed] = (await session.query('SELECT @@GLOBAL.gtid_mode, @@GLOBAL.gtid_executed'))[0]!
  return mode === 'ON' ? normalSet(String(executed)) : undefined
}

export async function retentionOf({ session, server }: Login): Promise<number | undefined> {
  if (isRds(server)) {
    // RDS ignores the variables. Unless told otherwise, it removes a file within minutes.
    const rows = await session
      .query("SELECT value FROM mysql.rds_configuration WHERE name = 'binlog retention hours'")
      .catch((error: unknown) => {
        if (errnoOf(error) === undefined) throw error
        return []
      })
    return rows[0] && (Number(rows[0][0]) * 3600 || 300)
  }
  const { variables } = server
  if (variables.binlog_expire_logs_auto_purge === 'OFF') return undefined
  return (
    Number(variables.binlog_expire_logs_seconds) ||
    Number(variables.expire_logs_hours) * 3600 ||
    Number(variables.expire_logs_days) * 86400 ||
    undefined
  )
}

/** Amazon's RDS or Aurora. */
export function isRds({ variables }: Server): boolean {
  return variables.aurora_version !== undefined || (variables.basedir ?? '').startsWith('/rdsdbbin/')
}

function explainDenial(error: unknown): never {
  if (errnoOf(error) !== ACCESS_DENIED) throw error
  throw new MillraceError('forbidden', 'This user may not see the state of the binary log.', {
    cause: (error as Error).cause,
    remedy: 'Grant it REPLICATION CLIENT and REPLICATION SLAVE on *.*.',
  })
}
