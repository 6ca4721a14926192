import type { IndexSettings, Rule, Task } from '../model/task'

export type MappingObject = Record<string, unknown>

export const isTree = (value: unknown): value is MappingObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** A field may be called `constructor`. */
const own = (tree: unknown, key: string): unknown => (isTree(tree) && Object.hasOwn(tree, key) ? tree[key] : undefined)

/** `over` wins key by key. Null removes a key, unless the result is to be laid over something else in turn. */
function merged(under: unknown, over: unknown, keepNull: boolean, named = false): unknown {
  if (!isTree(over)) return over
  // One type's parameters mean nothing to another. Under `properties`, `type` is a field's name.
  const retyped = !named && typeof over.type === 'string' && over.type !== (own(under, 'type') ?? 'object')
  const objects = retyped && ['object', 'nested'].includes(over.type as string)
  const kept = !isTree(under) ? {} : retyped ? (objects ? { properties: under.properties } : {}) : under
  const entries = [...new Set([...Object.keys(kept), ...Object.keys(over)])].map((key) => {
    const value = own(over, key)
    const names = !named && (key === 'properties' || key === 'fields')
    return [key, value === undefined ? own(kept, key) : merged(own(kept, key), value, keepNull, names)]
  })
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && (keepNull || value !== null)))
}

/** A field named `a.b` is the field `b` of an object `a`, and the server gives it back so. */
function expanded(mapping: unknown): unknown {
  if (!isTree(mapping) || !isTree(mapping.properties)) return mapping
  const properties = new Map<string, unknown>()
  for (const [name, property] of Object.entries(mapping.properties)) {
    const [first = '', ...rest] = name.split('.')
    const inner = expanded(rest.length ? { properties: { [rest.join('.')]: property } } : property)
    properties.set(first, properties.has(first) ? merged(properties.get(first), inner, true) : inner)
  }
  return { ...mapping, properties: Object.fromEntries(properties) }
}

/** One mapping, or one field of it, laid over another. */
export function mergeMappings<T extends object>(under: T, over: object | undefined): T {
  return merged(expanded(under), expanded(over ?? {}), false) as T
}

/** The `mapping` of the rules that fill one index. The first rule wins. */
export function mappingOfRules(rules: readonly Rule[]): MappingObject | undefined {
  const given = rules.flatMap(({ mapping }) => (mapping ? [expanded(mapping)] : []))
  return given.length ? (given.reduceRight((under, over) => merged(under, over, true)) as MappingObject) : undefined
}

export function propertyAt(mapping: unknown, path: string): MappingObject | undefined {
  const property = path.split('.').reduce((parent, name) => own(own(parent, 'properties'), name), mapping)
  return isTree(property) ? property : undefined
}

/** The parameters that a live field can take, but that hold only for the documents written afterwards. */
export function indexingOf(mapping: unknown, prefix = ''): [path: string, ...parameters: unknown[]][] {
  const properties = own(mapping, 'properties')
  return Object.entries(isTree(properties) ? properties : {}).flatMap(([name, property]) => {
    const fields = own(property, 'fields')
    const subFields = isTree(fields) ? Object.keys(fields).sort() : undefined
    const parameters = [subFields, own(property, 'copy_to'), own(property, 'ignore_above')]
    const inner = indexingOf(property, `${prefix}${name}.`)
    return parameters.some((value) => value !== undefined) ? [[prefix + name, ...parameters], ...inner] : inner
  })
}

/** Settings by their whole names, such as `index.sort.field`, however they were nested. */
export function flatSettings(settings: object | undefined, prefix = ''): MappingObject {
  const entries = Object.entries(settings ?? {}).flatMap(([key, value]: [string, unknown]) => {
    const name = prefix + key
    if (isTree(value)) return Object.entries(flatSettings(value, `${name}.`))
    return [[name.startsWith('index.') ? name : `index.${name}`, value]]
  })
  return Object.fromEntries(entries)
}

/** The settings of the rules that fill one index, over those of the task. The first rule wins. */
export function settingsOfRules(task: Task, rules: readonly Rule[]): IndexSettings {
  const layers = [task, ...rules.toReversed()].flatMap(({ settings }) => settings ?? [])
  const index = layers.flatMap(({ index }) => (index ? [flatSettings(index)] : []))
  return Object.assign({}, ...layers, index.length > 0 && { index: Object.assign({}, ...index) })
}

const TEXTS = ['type', 'format', 'analyzer', 'normalizer']

/** Where a `mapping` is not built like one, and what belongs there. The server judges all else. */
export function malformed(mapping: unknown, path: string[] = []): { path: string[]; needs: string } | undefined {
  if (mapping === null && path.length > 0) return undefined
  if (!isTree(mapping)) return { path, needs: 'a block of keys, such as { type: text }' }
  const text = TEXTS.find((key) => typeof (own(mapping, key) ?? '') !== 'string')
  if (text) return { path: [...path, text], needs: 'text' }
  const templates = own(mapping, 'dynamic_templates') ?? []
  if (!Array.isArray(templates) || !templates.every((one) => isTree(one) && isTree(Object.values(one)[0]))) {
    return { path: [...path, 'dynamic_templates'], needs: 'a list of named templates' }
  }
  for (const key of ['properties', 'fields', '_meta']) {
    const block = own(mapping, key)
    if (block === undefined || (block === null && (key !== 'properties' || path.length > 0))) continue
    if (!isTree(block)) return { path: [...path, key], needs: 'a block of keys' }
    for (const [name, property] of key === '_meta' ? [] : Object.entries(block)) {
      const fault = malformed(property, [...path, key, name])
      if (fault) return fault
    }
  }
  return undefined
}
