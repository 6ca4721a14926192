import type { Finding } from '../../errors/finding'
import type { IndexSpec } from '../../model/target'
import { refuseName } from './catalog'
import type { Cluster } from './cluster'
import { ifOffered } from './failures'
import { leaseIndexOf } from './leases'

const subject = 'target'
const INDEX_RIGHTS = ['manage', 'read', 'write']
const LEASE_RIGHTS = ['create_index', 'read', 'write']
/** The default flood stage, at which every index becomes read-only. */
const FULL = 0.95

export function ask<Reply>(
  cluster: Cluster,
  path: string,
  query?: Record<string, string | boolean>,
): Promise<Reply | undefined> {
  return ifOffered(cluster.client.json<Reply>({ method: 'GET', path, query, what: path }))
}

export const listed = (names: readonly string[]): string =>
  names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '')

/** Asks about the lease index and the task's indices. Only Elasticsearch's own security can be asked. */
export async function checkRights(cluster: Cluster, indices: readonly IndexSpec[]): Promise<Finding[]> {
  const { user, apiKey, plainIndex } = cluster.spec
  const lease = leaseIndexOf(cluster)
  const illegal = refuseName(lease)
  if (illegal)
    return [{ id: 'lease-index', level: 'error', subject, title: `target.leaseIndex: ${illegal}`, found: lease }]
  if (!user && !apiKey) return [{ id: 'target-rights', level: 'pass', subject, title: 'The server asks for no login' }]

  const names = indices.flatMap(({ name }) => (plainIndex ? [name] : [name, `${name}-000001`]))
  const groups = [
    { id: 'lease-index', purpose: `the lease index ${lease}`, names: [lease], privileges: LEASE_RIGHTS },
    { id: 'target-rights', purpose: "the task's indices", names, privileges: INDEX_RIGHTS },
  ].filter((group) => group.names.length)
  const path = (await cluster.dialect()).has('typeless') ? '/_security' : '/_xpack/security'
  const body = { index: groups.map(({ names, privileges }) => ({ names, privileges })) }
  type Reply = { index: Record<string, Record<string, boolean>> }
  const call = { method: 'POST', path: `${path}/user/_has_privileges`, body, what: 'to list rights' } as const
  const reply = await ifOffered(cluster.client.json<Reply>(call))
  const leaseExists =
    reply &&
    (await ifOffered(
      cluster.client.bytes({ method: 'GET', path: `/${encodeURIComponent(lease)}/_count`, what: lease }),
    ))

  return groups.map(({ id, purpose, names, privileges }): Finding => {
    const needed = `${privileges.join(', ')} on ${listed(names)}`
    if (!reply) return { id, level: 'info', subject, title: `The server does not say who may write ${purpose}`, needed }
    const lacking = (name: string): string[] =>
      privileges.filter((right) => !reply.index[name]?.[right] && !(right === 'create_index' && leaseExists))
    const denied = names.filter((name) => lacking(name).length)
    if (!denied.length) return { id, level: 'pass', subject, title: `This user may write ${purpose}` }
    const patterns = denied.map((name) => name.replace(/-000001$/, '-*'))
    return {
      id,
      level: 'error',
      subject,
      title: `This user lacks rights on ${purpose}`,
      found: `no ${[...new Set(denied.flatMap(lacking))].join(', ')} on ${listed(denied)}`,
      needed,
      remedy: `Give the user or key a role with these rights${id === 'lease-index' ? ', or set target.leaseIndex' : ''}.`,
      fix: `PUT /_security/role/millrace_${id.split('-')[0]}\n${JSON.stringify({ indices: [{ names: patterns, privileges }] })}`,
    }
  })
}

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`

export async function checkDisk(cluster: Cluster, bytes: number): Promise<Finding> {
  const id = 'target-disk'
  const rows = await ask<Record<string, string | null>[]>(cluster, '/_cat/allocation', { format: 'json', bytes: 'b' })
  const disks = (rows ?? []).filter((row) => row['disk.total'])
  if (!disks.length)
    return { id, level: 'skipped', subject, title: 'Free disk space', needed: 'the cluster privilege monitor' }
  const sum = (column: string): number => disks.reduce((sum, row) => sum + Number(row[column]), 0)
  const room = Math.max(0, sum('disk.avail') - sum('disk.total') * (1 - FULL))
  // An index is about as large as its table, and has a replica if there is a node for one.
  const wanted = bytes * Math.min(2, disks.length)
  const sizes = { found: `${gigabytes(room)} before writes are blocked`, needed: `about ${gigabytes(wanted)}` }
  if (room > wanted) return { id, level: 'pass', subject, title: 'The cluster has disk space for the data', ...sizes }
  const remedy = 'Free or add disk space. On a full disk the task waits, and loses nothing.'
  return { id, level: 'warning', subject, title: 'The cluster may run out of disk space', ...sizes, remedy }
}

/** `created` are the indices that do not exist yet. */
export async function checkHealth(cluster: Cluster, created: readonly IndexSpec[]): Promise<Finding[]> {
  type Health = { status: string; number_of_data_nodes: number; active_shards: number; unassigned_shards: number }
  type Layers = Record<
    'transient' | 'persistent' | 'defaults',
    { cluster?: { max_shards_per_node?: string } } | undefined
  >
  const query = { include_defaults: true, filter_path: '*.cluster.max_shards_per_node' }
  const [health, layers] = await Promise.all([
    ask<Health>(cluster, '/_cluster/health'),
    ask<Layers>(cluster, '/_cluster/settings', query),
  ])
  if (!health) return []
  const findings: Finding[] = []
  if (health.status === 'red') {
    const remedy = 'Writes to an index with a lost shard wait until it is back.'
    findings.push({
      id: 'target-health',
      level: 'warning',
      subject,
      title: 'The cluster is red',
      remedy,
      fix: 'GET /_cluster/allocation/explain',
    })
  }
  const perNode = [layers?.transient, layers?.persistent, layers?.defaults].find((layer) => layer?.cluster)?.cluster
  const limit = Number(perNode?.max_shards_per_node) * health.number_of_data_nodes
  const added = created.reduce((sum, { settings }) => sum + (settings.shards ?? 1) * (1 + (settings.replicas ?? 1)), 0)
  const total = health.active_shards + health.unassigned_shards + added
  if (added && total > limit && (await cluster.dialect()).has('typeless')) {
    const raised = Math.ceil((total * 1.2) / health.number_of_data_nodes)
    findings.push({
      id: 'shard-limit',
      level: 'error',
      subject,
      title: 'The new indices exceed the limit on shards',
      found: `a limit of ${limit}`,
      needed: `${total} shards`,
      remedy: 'Raise the limit, set replicas to 0, or merge tables into fewer indices.',
      fix: `PUT /_cluster/settings\n{"persistent":{"cluster.max_shards_per_node":${raised}}}`,
    })
  }
  return findings
}
