// No server says whether it would take a document without storing it. This names only what every server refuses.
import { isIP } from 'node:net'
import type { Judge } from '../../model/judge'
import type { IndexRequest } from '../../model/target'
import { isTree, mergeMappings } from '../../task/mapping'
import { addressOf, findIndex } from './catalog'
import type { Cluster } from './cluster'
import { templateBaseOf } from './create'
import { compare, definitionOf, type Settings } from './mapping'
import {
  childOf,
  DATE_TYPES,
  INTEGER_BITS,
  isObject,
  type Mapping,
  NUMBER_TYPES,
  type Property,
  typeOf,
} from './property'

const SCALAR_TYPES = [...NUMBER_TYPES, ...DATE_TYPES, 'boolean', 'ip', 'keyword', 'text']
/** Epoch milliseconds, or a date with an optional time after a T. */
const DEFAULT_DATE = /^[+-]?\d+(\.\d+|-\d\d(-\d\d)?(T.*)?)?$/

function takesNumber(type: string, value: unknown, coerce: boolean): boolean {
  if (typeof value === 'boolean' || (typeof value === 'string' && !coerce)) return false
  // Java reads NaN, 1.5d and 2f as numbers.
  if (value === 'NaN') return true
  const number = Math.trunc(typeof value === 'string' ? Number(value.replace(/(?<=\d)[df]$/i, '')) : Number(value))
  const bits = INTEGER_BITS[type]
  if (!Number.isFinite(number) || (type === 'unsigned_long' && number < 0)) return false
  // A double rounds the largest long up to the limit.
  return !bits || (number >= -(2 ** (bits - 1)) && number <= 2 ** (bits - 1) - 1)
}

function takes(property: Property, value: unknown): boolean {
  const type = typeOf(property)
  if (isTree(value)) return !SCALAR_TYPES.includes(type)
  if (NUMBER_TYPES.includes(type)) return takesNumber(type, value, property.coerce !== false)
  if (type === 'boolean') return ['true', 'false', ''].includes(String(value))
  if (type === 'ip') return isIP(String(value)) !== 0
  if (DATE_TYPES.includes(type)) return (property.format ? /\d/ : DEFAULT_DATE).test(String(value))
  return !isObject(property)
}

const kindOf = (value: unknown): string =>
  isTree(value) ? 'object' : typeof value === 'string' ? 'text' : typeof value

export function judgeOf(mapping: Mapping, settings: Settings): Judge {
  const piped = ['index.default_pipeline', 'index.final_pipeline'].some((key) => (settings[key] ?? '_none') !== '_none')
  const lenient = String(settings['index.mapping.ignore_malformed']) === 'true'
  const loose = new Set(mapping._meta?.millrace_fields?.loose)

  function* refusals(property: Property, value: unknown, path: string, strict: boolean): Generator<string> {
    if (value === null || property.enabled === false || loose.has(path)) return
    if (Array.isArray(value)) {
      for (const item of value) yield* refusals(property, item, path, strict)
    } else if (isObject(property) && isTree(value)) {
      const closed = property.dynamic === undefined ? strict : property.dynamic === 'strict'
      for (const [name, member] of Object.entries(value)) {
        const [child, inner] = [childOf(property, name), path ? `${path}.${name}` : name]
        if (child) yield* refusals(child, member, inner, closed)
        else if (closed && member !== null) yield `The mapping is strict, and has no field ${inner}.`
      }
    } else if (!(property.ignore_malformed ?? lenient) && !takes(property, value)) {
      yield `The field ${path} is mapped as ${typeOf(property)}, and cannot take this ${kindOf(value)}.`
    }
  }
  // An ingest pipeline may change any value before the mapping sees it.
  return (body) => (piped ? undefined : (refusals(mapping, JSON.parse(body), '', false).next().value ?? undefined))
}

/** By the index that is there, unless it cannot take the task's fields: then by the one that a rebuild would make. */
export async function judgeFor(cluster: Cluster, index: IndexRequest): Promise<Judge> {
  const dialect = await cluster.dialectFor(index)
  const found = index.replaces ? undefined : await findIndex(cluster, addressOf(index))
  const { fields, additions } = found ? compare(index, dialect, found.mapping) : {}
  if (found && !fields?.some(({ conflict }) => conflict)) {
    const extended = mergeMappings<Mapping>(found.mapping, { properties: additions })
    return judgeOf(mergeMappings(extended, index.mapping as Mapping | undefined), found.settings)
  }
  const base = await templateBaseOf(cluster, index)
  const { mappings, settings } = definitionOf(index, dialect, base)
  return judgeOf(mappings, { ...base?.settings, ...settings })
}
