import type { Finding } from '../../../errors/finding'
import type { SourceCheck } from '../../../model/source'
import { tableId, tableLabel } from '../../../model/table'
import { dump } from '../log/dump'
import { logEnd, retentionOf, type LogEnd } from '../log/status'
import { innodbIds } from '../log/table-ids'
import { among, refOf } from '../sql/catalog-rows'
import { errnoOf } from '../sql/errors'
import { Grants } from '../sql/grants'
import type { Login, Pool } from '../sql/pool'
import { atLeast } from '../sql/server'
import { connectionCap } from '../sql/session-settings'
import { faultOf } from './reading'
import { retentionFinding, settingFindings, type ServerFinding } from './settings'

/** MySQL refuses a dump with the first, as it does a login; MariaDB with the second. */
const DUMP_DENIED = [1045, 1227]

/** Whether the log is there, holds the task's changes, and may be read by this user. */
export async function followFindings(
  pool: Pool,
  request: Pick<SourceCheck, 'name' | 'selections' | 'estimatedSeconds'>,
): Promise<Finding[]> {
  const { grants, end, denied, before, after, engines } = await serverFindings(pool, request)
  const mayDump = end ? await canDump(pool, end) : grants.has('REPLICATION SLAVE')
  const rights = rightsFinding(grants, [...(denied ? ['CLIENT'] : []), ...(mayDump ? [] : ['SLAVE'])])
  return [...[...before, rights, ...after].map((finding) => ({ subject: request.name, ...finding })), ...engines]
}

/** All that one connection can tell. A new one has today's settings and rights. */
async function serverFindings(pool: Pool, request: Pick<SourceCheck, 'selections' | 'estimatedSeconds'>) {
  const login = await pool.connect()
  try {
    const { server, session } = login
    const grants = await Grants.of(session)
    let end: LogEnd | undefined
    const denied = (await faultOf(async () => (end = await logEnd(login))))?.code === 'forbidden'
    const logging = denied ? server.variables.log_bin !== 'OFF' : end !== undefined
    const after = [
      ...(logging ? [retentionFinding(server, await retentionOf(login), request.estimatedSeconds)] : []),
      ...(await replicaFindings(login)),
      ...(end ? await filterFindings(login, end, grants, request.selections) : []),
      ...(grants.seesPrograms ? [] : [programsFinding(grants)]),
      ...capFindings(await connectionCap(session, server), grants),
    ]
    const engines = await engineFindings(login, request.selections)
    return { grants, end, denied, before: settingFindings(server, logging), after, engines }
  } finally {
    login.session.quit()
  }
}

function capFindings(cap: number, { account }: Grants): ServerFinding[] {
  if (cap > 1) return []
  return [
    {
      id: 'connection-limit',
      level: 'error',
      title: 'The user may have only one connection, and following needs two',
      found: 'max_user_connections = 1',
      needed: 'max_user_connections = 2 or more',
      remedy: 'Raise the limit, or set the mode to load.',
      fix: `ALTER USER ${account} WITH MAX_USER_CONNECTIONS 12;`,
    },
  ]
}

async function canDump(pool: Pool, from: LogEnd): Promise<boolean> {
  const login = await pool.connect()
  try {
    // The first batch may end before the server's answer does.
    for await (const events of dump(login, { from })) if (events.length > 0) break
    return true
  } catch (error) {
    if (DUMP_DENIED.includes(errnoOf(error) ?? 0)) return false
    throw error
  } finally {
    login.session.close()
  }
}

function rightsFinding({ account }: Grants, missing: string[]): ServerFinding {
  const id = 'replication-rights'
  if (!missing.length) return { id, level: 'pass', title: 'The user may read the binary log' }
  const rights = missing.map((right) => `REPLICATION ${right}`)
  return {
    id,
    level: 'error',
    title: 'The user may not read the binary log',
    found: `${account} lacks ${rights.join(' and ')}`,
    needed: 'REPLICATION CLIENT and REPLICATION SLAVE',
    remedy: 'Grant them, or set the mode to load.',
    fix: `GRANT ${rights.join(', ')} ON *.* TO ${account};`,
  }
}

function programsFinding({ account }: Grants): ServerFinding {
  return {
    id: 'program-rights',
    level: 'info',
    title: 'A write that a session logs as a statement will reload every table of its database',
    found: `${account} cannot see every trigger, view and routine`,
    remedy: 'If any session sets binlog_format to STATEMENT or MIXED, let this user see what such a write can reach.',
    fix: `GRANT SELECT, TRIGGER, SHOW VIEW ON *.* TO ${account};`,
  }
}

async function replicaFindings({ session, server }: Login): Promise<ServerFinding[]> {
  const { variables } = server
  if (variables.innodb_read_only === 'ON') {
    return [
      {
        id: 'read-only',
        level: 'error',
        title: 'This is a read-only node, whose log does not hold the writes',
        found: 'innodb_read_only = ON',
        needed: 'The primary (writer) endpoint',
        remedy: 'Connect to the primary endpoint, or set the mode to load.',
      },
    ]
  }
  const statement = server.mariadb ? 'ALL SLAVES' : atLeast(server, '8.0.22') ? 'REPLICA' : 'SLAVE'
  let replicating = false
  const unknown = await faultOf(async () => {
    const channels = await session.records(`SHOW ${statement} STATUS`)
    replicating = channels.some((channel) => (channel.Replica_SQL_Running ?? channel.Slave_SQL_Running) === 'Yes')
  })
  const readOnly = (variables.read_only ?? 'OFF') !== 'OFF'
  if (!replicating && !readOnly) return []
  const name = variables.log_replica_updates === undefined ? 'log_slave_updates' : 'log_replica_updates'
  if (variables[name] === 'ON') {
    const title = 'This server is a replica or read-only: the index will trail the primary by its lag'
    return [{ id: 'read-only', level: 'info', title }]
  }
  return [
    {
      id: 'replica-logging',
      level: replicating ? 'error' : 'warning',
      title: `This ${replicating ? 'replica does' : 'server is read-only, and would'} not log the changes that it replicates`,
      found: `${name} = OFF${unknown ? ', and this user cannot see whether it replicates' : ''}`,
      needed: `${name} = ON`,
      remedy: "Connect to the primary, or add these lines to the server's option file and restart it.",
      fix: `[mysqld]\n${name} = ON`,
    },
  ]
}

async function filterFindings(
  login: Login,
  { only, ignored }: LogEnd,
  { account }: Grants,
  selections: SourceCheck['selections'],
): Promise<ServerFinding[]> {
  if (!only.length && !ignored.length) return []
  const databases = [...new Set(selections.flatMap(({ table }) => (table.view ? [] : table.database)))]
  const unlogged = databases.filter((database) => (only.length ? !only.includes(database) : ignored.includes(database)))
  const finding = {
    id: 'binlog-filter',
    found: only.length ? `binlog-do-db = ${only.join(', ')}` : `binlog-ignore-db = ${ignored.join(', ')}`,
    needed: 'No filter on the binary log',
  }
  const remove = "Remove the filter from the server's option file, and restart it."
  if (unlogged.length) {
    return [
      {
        ...finding,
        level: 'error',
        title: `The server does not log changes to ${unlogged.join(', ')}`,
        remedy: remove,
      },
    ]
  }
  // MySQL logs a session that has no default database whatever the filter.
  const hidden = only.length
    ? `is not ${only.join(' or ')}${login.server.mariadb ? ', or that has none' : ''}`
    : `is ${ignored.join(' or ')}`
  const noticed = (await innodbIds(login)) !== undefined
  return [
    {
      ...finding,
      level: 'warning',
      title: `The server does not log TRUNCATE or other DDL from a session whose default database ${hidden}`,
      remedy: noticed
        ? `${remove} Until then, Millrace notices an InnoDB table that is emptied or replaced, but may miss other DDL.`
        : `${remove} Or grant PROCESS, so that Millrace notices an InnoDB table that is emptied or replaced.`,
      fix: noticed ? undefined : `GRANT PROCESS ON *.* TO ${account};`,
    },
  ]
}

/** Engines whose rows change without an event that names the table. */
async function engineFindings({ session }: Login, selections: SourceCheck['selections']): Promise<Finding[]> {
  if (!selections.length) return []
  const tables = selections.map(({ table }) => table)
  const chosen = new Set(tables.map(tableId))
  const rows = await session.records(
    `SELECT TABLE_SCHEMA, TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE ${among(tables)}
       AND UPPER(ENGINE) IN ('FEDERATED', 'MRG_MYISAM', 'CONNECT', 'SPIDER', 'BLACKHOLE')`,
  )
  return rows
    .filter((row) => chosen.has(tableId(refOf(row))))
    .map((row) => ({
      id: 'engine',
      level: 'warning',
      subject: tableLabel(refOf(row)),
      title: "The log does not match this table's rows",
      found: `ENGINE = ${row.ENGINE}`,
      remedy: 'Copy the tables that hold the rows, or schedule reloads.',
    }))
}
