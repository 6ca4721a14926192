import type { Finding } from '../../../errors/finding'
import { isRds } from '../log/status'
import { atLeast, type Server } from '../sql/server'

/** A finding about the server itself, whose subject is the source's name. */
export type ServerFinding = Omit<Finding, 'subject'>

/** What the server's variables say about following it. */
export function settingFindings(server: Server, logging: boolean): ServerFinding[] {
  if (!logging) return [logOff(server), ...formatFindings(server)]
  return [
    { id: 'binlog', level: 'pass', title: 'The binary log is on' },
    ...formatFindings(server),
    ...gtidFindings(server),
  ]
}

/** How a variable is changed for good on this kind of server. */
function change(server: Server, name: string, value: string): Pick<Finding, 'remedy' | 'fix'> {
  if (server.product === 'PolarDB')
    return { remedy: `Set ${name} to ${value} under Parameter Settings in the PolarDB console.` }
  if (isRds(server)) return { remedy: `Set ${name} to ${value} in the instance's parameter group.` }
  if (!server.mariadb && atLeast(server, '8.0')) {
    return { remedy: 'Change the setting. Open sessions keep the old value.', fix: `SET PERSIST ${name} = ${value};` }
  }
  return {
    remedy: "Change the setting, and put it in the server's option file too. Open sessions keep the old value.",
    fix: `SET GLOBAL ${name} = ${value};`,
  }
}

function logOff(server: Server): ServerFinding {
  const finding = {
    id: 'binlog',
    level: 'error',
    title: 'The binary log is off',
    found: 'log_bin = OFF',
    needed: 'log_bin = ON',
  } as const
  if (server.product === 'PolarDB') {
    const value = atLeast(server, '5.7') ? 'ON' : 'ON_WITH_GTID'
    if (server.variables.polar_log_bin?.startsWith('ON')) {
      const remedy = "Connect to the cluster's primary endpoint."
      return {
        ...finding,
        title: 'This endpoint has no binary log',
        found: 'A read-only node',
        needed: 'The primary',
        remedy,
      }
    }
    const remedy = `${change(server, 'loose_polar_log_bin', value).remedy} That restarts the cluster.`
    return { ...finding, found: 'polar_log_bin = OFF', needed: `polar_log_bin = ${value}`, remedy }
  }
  if (isRds(server)) {
    const remedy =
      'On RDS, switch automated backups on. On Aurora, set binlog_format to ROW, and use the writer endpoint.'
    return { ...finding, remedy }
  }
  return {
    ...finding,
    remedy: "Add these lines to the server's option file and restart it, or set the mode to load.",
    fix: '[mysqld]\nserver_id = 1\nlog_bin = binlog\nbinlog_format = ROW',
  }
}

function formatFindings(server: Server): ServerFinding[] {
  const {
    binlog_format: format,
    binlog_row_image: image = 'FULL',
    binlog_row_value_options: options,
  } = server.variables
  const findings: ServerFinding[] = [
    format === 'ROW'
      ? { id: 'binlog-format', level: 'pass', title: 'Changes are logged as rows' }
      : {
          id: 'binlog-format',
          level: 'error',
          title: 'Writes are logged as statements, so each would reload its table',
          found: `binlog_format = ${format}`,
          needed: 'binlog_format = ROW',
          ...change(server, 'binlog_format', "'ROW'"),
        },
  ]
  if (!image.startsWith('FULL')) {
    findings.push({
      id: 'binlog-row-image',
      level: 'warning',
      title: 'Logged rows are incomplete, so each changed row is read again',
      found: `binlog_row_image = ${image}`,
      needed: 'binlog_row_image = FULL',
      ...change(server, 'binlog_row_image', "'FULL'"),
    })
  }
  if (options) {
    findings.push({
      id: 'binlog-partial-json',
      level: 'info',
      title: 'JSON updates are logged as edits, so those rows are read again',
      found: `binlog_row_value_options = ${options}`,
      ...change(server, 'binlog_row_value_options', "''"),
    })
  }
  return findings
}

function gtidFindings(server: Server): ServerFinding[] {
  const { gtid_mode: mode, binlog_order_commits: ordered } = server.variables
  if (server.mariadb || mode === 'ON') return []
  const finding = { id: 'gtids', found: `gtid_mode = ${mode}`, needed: 'gtid_mode = ON', remedy: 'Switch GTIDs on.' }
  if (!atLeast(server, '5.7')) {
    return [{ ...finding, level: 'error', title: 'Without GTIDs, this version cannot say when a commit is visible' }]
  }
  const findings: ServerFinding[] = [
    { ...finding, level: 'info', title: 'Without GTIDs, a failover reloads every table' },
  ]
  if (ordered === 'OFF') {
    findings.push({
      id: 'commit-order',
      level: 'warning',
      title: 'Reads must wait for a moment at which no commit is under way',
      found: 'binlog_order_commits = OFF, without GTIDs',
      needed: 'binlog_order_commits = ON, or GTIDs',
      ...change(server, 'binlog_order_commits', 'ON'),
    })
  }
  return findings
}

const DAY = 86400
const hours = (seconds: number): string =>
  seconds < 5400 ? `${Math.ceil(seconds / 60)} min` : `${Math.round(seconds / 3600)} hours`

export function retentionFinding(server: Server, kept: number | undefined, estimatedSeconds: number): ServerFinding {
  const id = 'binlog-retention'
  if (kept === undefined && !isRds(server)) return { id, level: 'pass', title: 'The server does not expire its log' }
  const needed = Math.max(DAY, Math.ceil(2 * estimatedSeconds))
  if (kept !== undefined && kept >= needed) return { id, level: 'pass', title: `The log is kept for ${hours(kept)}` }
  const days = Math.max(3, Math.ceil(needed / DAY))
  const { variables } = server
  let remedy = change(server, 'binlog_expire_logs_seconds', String(days * DAY))
  if (variables.binlog_expire_logs_seconds === undefined) {
    remedy =
      variables.expire_logs_hours === undefined
        ? change(server, 'expire_logs_days', String(days))
        : change(server, 'loose_expire_logs_hours', String(days * 24))
  }
  if (isRds(server))
    remedy = { fix: `CALL mysql.rds_set_configuration('binlog retention hours', ${Math.min(days, 7) * 24});` }
  const outlasted = kept !== undefined && kept < estimatedSeconds
  return {
    id,
    level: 'warning',
    title: outlasted
      ? 'The log expires sooner than the load is expected to end'
      : 'A task that is stopped for long will have to reload',
    found: kept === undefined ? 'This user cannot read the setting' : `The log is kept for ${hours(kept)}`,
    needed: `${hours(needed)} or more`,
    ...remedy,
    remedy: remedy.fix ? 'Keep the log for longer.' : remedy.remedy,
  }
}

export function timeoutFindings(server: Server): ServerFinding[] {
  return (['max_execution_time', 'max_statement_time'] as const)
    .filter((name) => Number(server.variables[name] ?? 0) !== 0)
    .map((name) => ({
      id: 'statement-timeout',
      level: 'info',
      title: 'The server cuts off long statements; Millrace lifts that limit for its own sessions',
      found: `${name} = ${server.variables[name]}`,
      remedy: 'Nothing, unless a proxy or a limit on the account also ends long reads.',
    }))
}
