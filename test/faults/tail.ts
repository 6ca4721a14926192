import type { Change, ChangeLog, Position, Source } from '../../src/engine/model/source'
import { tableId, type TableSchema } from '../../src/engine/model/table'
import type { SourceSpecOf } from '../../src/engine/model/task'
import { connector } from '../../src/engine/sources/mysql'

export type LoggedSource = Source & { log: ChangeLog }

export async function withSource<T>(
  spec: SourceSpecOf<'mysql'>,
  use: (source: LoggedSource) => Promise<T>,
): Promise<T> {
  const source = connector.open(spec, 'test') as LoggedSource
  try {
    return await use(source)
  } finally {
    await source.close()
  }
}

/** Follows one table until `deliver` gives true. */
export async function tail(
  log: ChangeLog,
  table: TableSchema,
  from: Position,
  deliver: (changes: Change[]) => boolean | Promise<boolean>,
): Promise<void> {
  const done = new AbortController()
  await log.follow(
    from,
    {
      schemaOf: (wanted) => (tableId(wanted) === tableId(table) ? table : undefined),
      tables: () => [table],
      deliver: async (changes) => void ((await deliver(changes)) && done.abort()),
    },
    done.signal,
  )
}

/** The first cell of each row that was written after `from`. */
export async function idsSince(log: ChangeLog, table: TableSchema, from: Position): Promise<unknown[]> {
  const mark = await log.visible()
  const ids: unknown[] = []
  await tail(log, table, from, (changes) => {
    for (const change of changes) if (change.kind === 'row') ids.push(change.after?.[0])
    return changes.some((change) => change.kind === 'commit' && log.reached(change.position, mark))
  })
  return ids
}
