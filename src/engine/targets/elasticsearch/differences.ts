import type { MappingDifference } from '../../model/target'
import type { MappingObject } from '../../task/mapping'
import { portableSettings } from './carry-over'
import type { FoundIndex } from './catalog'
import { ASIDE } from './fallback-values'
import type { IndexDefinition } from './mapping'
import { agrees } from './own-mapping'
import { type Mapping, type Property, typeOf, walk } from './property'

/** Millrace's own analysis is a part of the fields that use it. */
const OUR_ANALYSIS = /^index\.analysis\.[^.]+\.millrace_/

const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value))

/** The keys under which the two differ. */
function differing(one: MappingObject, other: MappingObject): string[] {
  const equal = (key: string): boolean => agrees(one[key], other[key]) && agrees(other[key], one[key])
  return Object.keys({ ...one, ...other }).filter((key) => !equal(key))
}

function parametersOf({ type: _type, properties: _members, fields = {}, ...parameters }: Property): MappingObject {
  return { ...parameters, ...Object.fromEntries(Object.entries(fields).map(([name, one]) => [`.${name}`, one])) }
}

function fieldDifference(name: string, old: Property | undefined, next: Property | undefined): MappingDifference[] {
  const keys = differing(parametersOf(old ?? {}), parametersOf(next ?? {}))
  if (old && next && typeOf(old) === typeOf(next) && keys.length === 0) return []
  const describe = (property: Property, other: Property | undefined): string => {
    const [own, theirs] = [parametersOf(property), parametersOf(other ?? {})]
    const parts = keys
      .filter((key) => key in own)
      .map((key) => (key.startsWith('.') && !(key in theirs) ? `sub-field ${key}` : `${key}: ${textOf(own[key])}`))
    return [typeOf(property), ...parts].join(', ')
  }
  return [{ kind: 'field', name, from: old && describe(old, next), to: next && describe(next, old) }]
}

function valueDifferences(
  kind: MappingDifference['kind'],
  old: MappingObject,
  next: MappingObject,
): MappingDifference[] {
  const text = (value: unknown): string | undefined => (value === undefined ? undefined : textOf(value))
  return differing(old, next).map((name) => ({ kind, name, from: text(old[name]), to: text(next[name]) }))
}

function rootOf({ properties: _fields, _meta, dynamic_templates: templates, ...root }: Mapping): MappingObject {
  return { ...root, ...(templates && { dynamic_templates: templates.flatMap(Object.keys).join(', ') }) }
}

/** In what an index with this definition would differ from the live one. */
export function differencesOf(live: FoundIndex, { mappings, settings }: IndexDefinition): MappingDifference[] {
  const [old, next] = [new Map(walk(live.mapping)), new Map(walk(mappings))]
  const paths = [...new Set([...next.keys(), ...old.keys()])].filter((path) => path.split('.')[0] !== ASIDE)
  // Millrace states the default durability, which the pre-check requires of the live index too.
  const { 'index.translog.durability': _durability, ...chosen } = settings
  const { 'index.translog.durability': _held, ...held } = portableSettings(live)
  return [
    ...paths.flatMap((path) => fieldDifference(path, old.get(path), next.get(path))),
    ...valueDifferences('mapping', rootOf(live.mapping), rootOf(mappings)),
    ...valueDifferences('setting', held, chosen).filter(({ name }) => !OUR_ANALYSIS.test(name)),
  ]
}
