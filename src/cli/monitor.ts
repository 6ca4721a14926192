import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client'
import type { TaskStatus } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { isHealthy } from '../engine/summaries/health'

const STATES = ['new', 'starting', 'running', 'retrying', 'attention', 'paused', 'stopped', 'done', 'failed']

type Reading = (status: TaskStatus) => number | undefined

const tablesIn =
  (...phases: string[]): Reading =>
  ({ tables }) =>
    tables.filter(({ phase }) => phases.includes(phase)).length

const COUNTERS: Record<string, [help: string, read: Reading]> = {
  rows_read_total: ['Rows read by query in this run.', ({ read }) => read],
  changes_total: ['Changes received from the log in this run.', ({ changes }) => changes],
  writes_total: ['Writes acknowledged by the target in this run.', ({ written }) => written],
}

const GAUGES: Record<string, [help: string, read: Reading]> = {
  healthy: ['0 if the task has failed, waits for a server or needs attention.', (status) => Number(isHealthy(status))],
  lag_seconds: [
    'The age of the oldest commit whose effects are not all acknowledged. Absent when unknown.',
    ({ lagMs }) => lagMs && lagMs / 1000,
  ],
  pending_writes: ['Writes that wait for the target.', ({ pendingWrites }) => pendingWrites],
  pending_bytes: ['The size of the writes that wait for the target.', ({ pendingBytes }) => pendingBytes],
  rejects: ['Rows that could not be written.', ({ rejects }) => rejects],
  tables_loading: ['Tables that are being read, or wait to be.', tablesIn('loading', 'waiting')],
  tables_paused: ['Tables that cannot run.', tablesIn('paused')],
}

function metrics(statuses: () => TaskStatus[]): Registry {
  const registry = new Registry()
  collectDefaultMetrics({ register: registry })
  const define = (Kind: typeof Counter | typeof Gauge, name: string, [help, read]: [string, Reading]): void => {
    const metric: Counter | Gauge = new Kind({
      name: `millrace_${name}`,
      help,
      labelNames: ['task'],
      registers: [registry],
      collect,
    })
    function collect(): void {
      metric.reset()
      for (const status of statuses()) if (read(status) !== undefined) metric.inc({ task: status.name }, read(status))
    }
  }
  for (const [name, entry] of Object.entries(COUNTERS)) define(Counter, name, entry)
  for (const [name, entry] of Object.entries(GAUGES)) define(Gauge, name, entry)
  new Gauge({
    name: 'millrace_state',
    help: '1 for the state that the task is in.',
    labelNames: ['task', 'state'],
    registers: [registry],
    collect() {
      for (const { name, state } of statuses()) {
        for (const kind of STATES) this.set({ task: name, state: kind }, Number(kind === state.kind))
      }
    },
  })
  return registry
}

/** Serves `/healthz`, `/livez` and `/metrics`: names of tasks and figures, and nothing of servers or rows. */
export async function serveMonitor(
  address: { host: string; port: number },
  read: () => Promise<TaskStatus[]>,
): Promise<{ url: string; close(): void }> {
  let statuses: TaskStatus[] = []
  const registry = metrics(() => statuses)
  const answer = async (path: string | undefined): Promise<[code: number, type: string, body: string]> => {
    statuses = await read()
    if (path === '/metrics') return [200, registry.contentType, await registry.metrics()]
    if (path !== '/healthz' && path !== '/livez') return [404, 'text/plain', 'Try /healthz, /livez or /metrics.\n']
    const tasks = statuses.map(({ name, state, health, lagMs, rejects }) => ({
      name,
      state: state.kind,
      health,
      lagMs,
      rejects,
    }))
    // A restart would bring no server back, and mend no reject.
    const ok = tasks.every(path === '/livez' ? ({ health }) => health !== 'failed' : isHealthy)
    return [ok ? 200 : 503, 'application/json', JSON.stringify({ ok, tasks })]
  }
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0]).then(
      ([code, type, body]) => response.writeHead(code, { 'content-type': type }).end(body),
      () => response.writeHead(500).end(),
    )
  })
  await once(server.listen(address), 'listening').catch((cause: Error) => {
    const message = `Cannot listen on ${address.host}:${address.port}: ${cause.message}.`
    throw new MillraceError('bad-request', message, { remedy: 'Give --listen another address.', cause })
  })
  const host = address.host.includes(':') ? `[${address.host}]` : address.host
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}
