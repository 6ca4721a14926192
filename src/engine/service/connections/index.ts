import { randomUUID } from 'node:crypto'
import type { Connection, ConnectionCalls, Draft, DraftTask, Endpoint, SavedConnection, Secrets } from '../../api'
import type { ConnectionChange, SaveOptions } from '../../api/connections'
import { MillraceError } from '../../errors'
import { sourceSchema, targetSchema } from '../../model/connection-spec'
import { keepTlsHistory } from '../../net/tls-history'
import { sourceConnector } from '../../sources/registry'
import { targetConnector } from '../../targets/registry'
import { checkSpec } from '../../task/check'
import { inheritedSlots, isRepointed } from '../../task/repointing'
import {
  endpointsOf,
  mapSpecs,
  SECRET_NAMES,
  type Spec,
  specsOf,
  splitSecrets,
  withSecrets,
  written,
} from '../../task/secrets'
import { mapTexts } from '../../task/texts'
import type { ServiceParts } from '../context'
import { reconnect } from '../runs/resume'
import { forgetUnused } from '../secrets/forget'
import { secretMissing } from '../secrets/vault'
import { currentSpec, following, mapDraft, specOf, usesConnection } from './saved'

function checked<E extends Endpoint>(endpoint: E): E {
  const spec =
    endpoint.role === 'source' ? checkSpec(sourceSchema, endpoint.spec) : checkSpec(targetSchema, endpoint.spec)
  return { ...endpoint, spec }
}

function titleOf({ editing, task: { name, tables } }: Draft): string {
  if (editing) return `Changes to ${editing}`
  const [first, second] = tables.flatMap(({ from, to }) => from ?? to ?? [])
  return first ? `${name} (${first}${second ? ' and more' : ''})` : name
}

export function connectionCalls(parts: ServiceParts): ConnectionCalls {
  const { repository, secrets, store, emit } = parts
  const records = store.records<Connection>('connection')
  const drafts = store.records<Draft>('draft')
  parts.onClose(keepTlsHistory(store.records('tls')))

  function usersOf(id: string, tasks = repository.list(), all = drafts.list()): Omit<ConnectionChange, 'missing'> {
    return {
      tasks: tasks.filter((task) => usesConnection(task, id)).map(({ name }) => name),
      drafts: all.filter(({ task }) => usesConnection(task, id)).map((one) => ({ id: one.id, title: titleOf(one) })),
    }
  }

  async function describe(connection: Connection, users = usersOf(connection.id)): Promise<SavedConnection> {
    const found = await secrets.find(specOf(connection))
    const known = SECRET_NAMES.filter((name) => found[name])
    return { ...connection, known, usedBy: users.tasks, drafts: users.drafts }
  }

  function get(id: string): Connection {
    const connection = records.get(id)
    if (!connection)
      throw new MillraceError('not-found', 'That connection has been deleted.', { remedy: 'Add it again.' })
    return connection
  }

  /** Whose secrets a spec starts with: those of a saved connection, or else those entered for its own address. */
  const originOf = (spec: Spec, id: string | undefined): Spec => (id ? specOf(get(id)) : spec)

  /** The secrets that `before` had, that `after` needs too, and that may not be passed on. */
  function toEnterAgain(before: Spec, after: Spec, typed: Secrets): ConnectionChange['missing'] {
    const inherited = inheritedSlots(before, after)
    const { spec, secrets: given } = splitSecrets(after)
    const needed = {
      password: spec.user !== undefined,
      apiKey: spec.kind === 'elasticsearch' && spec.user === undefined,
      sshPassword: spec.ssh?.auth === 'password' || (spec.ssh?.auth === 'key' && before.ssh?.auth === 'key'),
    }
    return SECRET_NAMES.filter((name) => needed[name] && secrets.uses(before, name)).filter(
      (name) => !inherited.includes(name) && (typed[name] ?? given[name] ?? written(spec, name)) === undefined,
    )
  }

  function preview({ id, spec }: Connection, typed: Secrets, copyOf: string | undefined): ConnectionChange {
    const before = originOf(spec, id || copyOf)
    const moved = id && isRepointed(before, spec) ? usersOf(id) : { tasks: [], drafts: [] }
    return { ...moved, missing: toEnterAgain(before, spec, typed) }
  }

  function refuseUnconfirmed(change: ConnectionChange, move: SaveOptions['move']): void {
    const unasked = [
      ...change.tasks.filter((name) => !move?.tasks.includes(name)).map((name) => `task "${name}"`),
      ...change.drafts.filter(({ id }) => !move?.drafts.includes(id)).map(({ title }) => `the draft "${title}"`),
    ]
    if (unasked.length === 0) return
    throw new MillraceError('bad-request', `This change would also move ${unasked.join(', ')}. Nothing was saved.`, {
      remedy: 'Save again and confirm the list, or make a new connection for the other server.',
    })
  }

  function keep(after: Connection): void {
    const before = records.get(after.id)
    records.put(after.id, after)
    if (!before) return
    const moved = <T extends DraftTask>(task: T): T =>
      mapSpecs(task, (own) => (own.connection === after.id ? following(own, before.spec, after.spec) : own))
    for (const task of repository.list()) if (usesConnection(task, after.id)) repository.save(moved(task))
    for (const draft of drafts.list()) drafts.put(draft.id, mapDraft(draft, moved))
  }

  /** Reaches the tasks of the connection, and those that get a secret from it because they have none of their own. */
  function announce(spec: Spec): void {
    const affected = (own: Spec): boolean =>
      (spec.connection !== undefined && own.connection === spec.connection) || secrets.shareASecret(own, spec)
    reconnect(
      parts,
      repository.list().flatMap((task) => (specsOf(task).some(affected) ? task.name : [])),
    )
  }

  return {
    async listConnections() {
      const [tasks, all] = [repository.list(), drafts.list()]
      return Promise.all(records.list().map((connection) => describe(connection, usersOf(connection.id, tasks, all))))
    },

    previewConnection: async (given, typed, copyOf) => preview(checked(given), typed ?? {}, copyOf),

    async saveConnection(given, typed = {}, { copyOf, move } = {}) {
      const connection = checked(given)
      const { id, name, preset, production, role, spec } = connection
      if (!name?.trim()) throw new MillraceError('bad-request', 'The connection has no name.', { remedy: 'Name it.' })
      const change = preview(connection, typed, copyOf)
      refuseUnconfirmed(change, move)
      if (change.missing[0]) throw secretMissing(spec, change.missing[0], 'Enter it for the changed connection.')

      const before = originOf(spec, id || copyOf)
      const { connection: _, ...clean } = splitSecrets(spec).spec
      const after = { id: id || randomUUID(), name, preset, production, role, spec: clean } as Connection
      await secrets.save({ ...spec, connection: after.id }, typed)
      try {
        store.db.transaction(() => {
          // A task may have taken the connection up while the keychain was asked.
          refuseUnconfirmed(preview(connection, typed, copyOf), move)
          secrets.copy(before, specOf(after), inheritedSlots(before, spec))
          keep(after)
        })
        announce(specOf(after))
      } finally {
        await forgetUnused(parts, id ? [before, specOf(after)] : [specOf(after)])
      }
      return describe(after)
    },

    async deleteConnection(id) {
      const spec = specOf(get(id))
      records.delete(id)
      await forgetUnused(parts, [spec])
      emit({ kind: 'changed' })
    },

    async testConnection(given, typed = {}, from = given.spec.connection) {
      const { role, spec: tested } = checked(given)
      const { spec: bare, secrets: inline } = splitSecrets({ ...tested, connection: undefined })
      const before = originOf(bare, from)
      const [missing] = toEnterAgain(before, tested, typed)
      if (missing) throw secretMissing(bare, missing, 'Enter it for the changed connection.')
      const inherited = await secrets.take(before, inheritedSlots(before, bare), { ...inline, ...typed })
      const endpoint = { role, spec: withSecrets(bare, inherited) } as Endpoint
      if (endpoint.role === 'source') return (await sourceConnector(endpoint.spec.kind)).test(endpoint.spec)
      return (await targetConnector(endpoint.spec.kind)).test(endpoint.spec)
    },

    missingSecrets: (task) => secrets.missing(task),

    async saveSecrets(given, typed) {
      // What an importer typed for a variable is text, even where it is a port.
      const ends: Pick<DraftTask, 'sources' | 'target'> =
        given.role === 'source' ? { sources: { main: given.spec } } : { sources: {}, target: given.spec }
      const spec = currentSpec(store, checked(endpointsOf(mapTexts(ends, (text) => text))[0]!.endpoint).spec)
      await secrets.answer(spec, typed ?? {})
      announce(spec)
    },
  }
}
