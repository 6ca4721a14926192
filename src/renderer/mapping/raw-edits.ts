import { isObject, type JsonObject } from './json-input'
import { getIn } from './paths'

const same = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other)

/** The least that turns `before` into `after` when it is laid over it. Null removes a key. */
function changes(before: unknown, after: unknown): unknown {
  if (same(before, after)) return undefined
  if (!isObject(before) || !isObject(after)) return after ?? null
  // A field of another type keeps nothing of the proposal.
  if (typeof after.type === 'string' && after.type !== before.type) return after
  const entries = [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .map((key) => [key, changes(getIn(before, [key]), getIn(after, [key]))])
    .filter(([, change]) => change !== undefined)
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

/** Each setting by its whole name, without the `index.` that it may start with. */
function flat(settings: unknown, prefix = ''): JsonObject {
  const entries = Object.entries(isObject(settings) ? settings : {}).flatMap(([key, value]) =>
    isObject(value)
      ? Object.entries(flat(value, `${prefix}${key}.`))
      : [[`${prefix}${key}`.replace(/^index\./, ''), value]],
  )
  return Object.fromEntries(entries)
}

/** A rule's `mapping` and `settings.index`, from an edit of the request that creates its index. */
export function ownPartsOf(
  proposed: JsonObject,
  edited: JsonObject,
): { mapping?: JsonObject; index?: JsonObject; refused?: string } {
  const { settings, mappings, ...rest } = edited
  const other = Object.keys(rest).find((key) => !same(rest[key], proposed[key]))
  if (other) return { refused: `Only settings and mappings can be changed here, not ${other}.` }
  // Elasticsearch 5 and 6 list a mapping under its type.
  const path = getIn(proposed.mappings, ['properties']) ? [] : Object.keys(proposed.mappings as JsonObject)
  const [before, after] = [proposed.mappings, mappings].map((side) => {
    const mapping = getIn(side, path)
    if (!isObject(mapping)) return undefined
    const { millrace: _mark, millrace_fields: _record, ...notes } = (mapping._meta ?? {}) as JsonObject
    return { ...mapping, _meta: notes }
  })
  if (!after) return { refused: `The request needs ${['mappings', ...path].join('.')}.` }
  const mapping = changes(before, after) as JsonObject | undefined
  return { mapping, index: changes(flat(proposed.settings), flat(settings)) as JsonObject | undefined }
}
