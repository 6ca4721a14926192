import type { IndexSettings } from '../../model/task'
import { flatSettings, isTree, mergeMappings, type MappingObject } from '../../task/mapping'
import { type Property, typeOf } from './property'

/** The parameters that decide how a field was indexed, each with the values that a server leaves unsaid. */
const FIXED: Record<string, unknown[]> = {
  analyzer: ['default', 'standard'],
  normalizer: [],
  index: [true],
  enabled: [true],
  store: [false],
  null_value: [],
  term_vector: ['no'],
  scaling_factor: [],
}

/** The settings that only a new index takes. */
const STATIC =
  /^index\.(number_of_(routing_)?shards|routing_partition_size|codec|mode|knn|mapping\.(ignore_malformed|coerce|source\.mode)|(sort|analysis|similarity|store|soft_deletes)\..*)$/

/** Whether the server's copy says all that ours does. It adds defaults, and gives some values back as text or a list. */
export function agrees(ours: unknown, theirs: unknown): boolean {
  if (ours === null) return theirs === undefined
  if (isTree(ours)) return isTree(theirs) && Object.entries(ours).every(([key, value]) => agrees(value, theirs[key]))
  if (theirs === undefined) return false
  if (!Array.isArray(ours) && !Array.isArray(theirs)) return String(ours) === String(theirs)
  const [some, others] = [[ours].flat(), [theirs].flat()]
  return some.length === others.length && some.every((one, at) => agrees(one, others[at]))
}

export interface OwnChange {
  /** Why the field cannot become what the task's `mapping` says. */
  conflict?: string
  /** The whole field as it is to be, if it has to change. The server has the last word on that. */
  update?: Property
}

/** What the task's `mapping` asks of a field that exists. The members of an object are not looked at. */
export function ownChange(own: Property, found: Property): OwnChange {
  const { type, properties: _members, fields, ...parameters } = own
  if (type && type !== typeOf(found))
    return { conflict: `It is ${typeOf(found)} in the index, and ${type} in the task.` }
  const changes: MappingObject = {}
  for (const [key, value] of Object.entries(parameters)) {
    const held = (found as MappingObject)[key]
    if (agrees(value, held)) continue
    if (!Object.hasOwn(FIXED, key)) changes[key] = value
    else if (![value ?? undefined, held].every((one) => one === undefined || FIXED[key]!.includes(one))) {
      return { conflict: `Its ${key} is ${held ?? 'not set'} in the index, and ${value ?? 'not set'} in the task.` }
    }
  }
  const subFields: MappingObject = {}
  for (const [name, subField] of Object.entries(fields ?? {})) {
    const held = found.fields && Object.hasOwn(found.fields, name) ? found.fields[name] : undefined
    const { conflict, update } =
      subField && held ? ownChange(subField, held) : { conflict: undefined, update: subField }
    if (conflict) return { conflict: `Its sub-field ${name} differs. ${conflict}` }
    if (update) subFields[name] = update
  }
  if (Object.keys(subFields).length > 0) changes.fields = subFields
  const { properties: _kept, ...before } = found
  return Object.keys(changes).length > 0 ? { update: mergeMappings(before, changes) } : {}
}

/** The task's `settings.index` that an existing index does not have: those that it can take, and those that it cannot. */
export function ownSettings(
  settings: IndexSettings,
  found: MappingObject,
): { live: MappingObject; fixed: MappingObject } {
  const differing = Object.entries(flatSettings(settings.index)).filter(([name, value]) => !agrees(value, found[name]))
  const part = (fixed: boolean): MappingObject =>
    Object.fromEntries(differing.filter(([name]) => STATIC.test(name) === fixed))
  return { live: part(false), fixed: part(true) }
}
