import { closest, distance } from 'fastest-levenshtein'
import { z } from 'zod'
import type { Tree, TreeEntry } from './file-tree'
import { isFixedAtReading, namesIn } from './variable-syntax'

export type Path = readonly PropertyKey[]

export interface SchemaFault {
  at: number
  path: Path
  message: string
  remedy: string
}

/** Replaces the variables in a text at this place. Throws nothing: it reports through `fail`. */
export type Expand = (text: string, path: Path, fail: (message: string, remedy: string) => void) => string

/** Keys and choices are matched whatever their case, and with or without - and _. */
const loose = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, '')

const BOOLEANS = new Map([
  ...['true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'off'].map((word) => [word, false] as const),
])

/** Words from other tools, which no edit distance would find. */
const SYNONYMS = new Map(
  Object.entries({
    username: 'user',
    hostname: 'host',
    host: 'url',
    hosts: 'url',
    type: 'kind',
    ssl: 'tls',
    table: 'from',
    index: 'to',
    filter: 'where',
    columns: 'include',
    destination: 'target',
    mariadb: 'mysql',
    polardb: 'mysql',
    opensearch: 'elasticsearch',
  }),
)

/** The known word that this one is a slip or a synonym of. */
function meantBy(word: string, known: string[]): string | undefined {
  const typed = loose(word.slice(0, 100))
  const nearest = closest(typed, known.map(loose))
  const near = distance(typed, nearest) <= Math.max(2, nearest.length / 3) ? nearest : undefined
  return [SYNONYMS.get(typed), near].map((guess) => known.find((name) => loose(name) === guess)).find(Boolean)
}

function suggest(word: string, known: string[]): string {
  const meant = meantBy(word, known)
  return meant ? `Did you mean "${meant}"?` : `Use one of: ${known.join(', ')}.`
}

/** For text that stands where a key should, and may be a part of a secret. */
const strayText = (at: number, path: Path): SchemaFault => ({
  at,
  path,
  message: 'This is not a known key. It is not shown, since it may be a part of a secret.',
  remedy: 'Write "key: value", with a space after the colon, and put a value that holds , { } or : in single quotes.',
})

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodLazy ? unwrap(schema.unwrap()) : schema
}

function choicesOf(schema: unknown): string[] {
  if (schema instanceof z.ZodEnum) return schema.options.map(String)
  return schema instanceof z.ZodLiteral ? [...schema.values].filter((value) => typeof value === 'string') : []
}

const isEmpty = (tree: Tree): boolean => tree.kind === 'scalar' && tree.value === null

/** The value as written, with no schema to guide it. */
export function plain(tree: Tree): unknown {
  if (tree.kind === 'scalar') return tree.value
  if (tree.kind === 'list') return tree.items.map(plain)
  return Object.fromEntries(tree.entries.map(({ key, value }) => [key, plain(value)]))
}

export function entryOf(tree: Tree, key: string): TreeEntry | undefined {
  if (tree.kind !== 'map') return undefined
  return tree.entries.find((it) => it.key === key) ?? tree.entries.find((it) => loose(it.key) === loose(key))
}

/** The offset of the deepest part of `path` that the file holds. */
export function locate(root: Tree, path: Path): number {
  let { at } = root
  let tree = root
  for (const step of path) {
    const item = tree.kind === 'list' ? tree.items[Number(step)] : undefined
    const next = item ? { at: item.at, value: item } : entryOf(tree, String(step))
    if (!next) break
    at = next.at
    tree = next.value
  }
  return at
}

/**
 * Reads a tree as its schema wants it: `password: 0123` is text, `port: "3306"` a number and `exclude: memo` a list.
 * It reports unknown keys and choices; all else is left for the schema itself to refuse.
 */
export class Coercer {
  readonly schemaFaults: SchemaFault[] = []
  /** Variables that are left where the schema wants no text, each with a value that it would take there. */
  readonly unfilled: { path: Path; text: string; standIn: unknown }[] = []

  constructor(private readonly expand: Expand) {}

  fit(tree: Tree, wanted: z.core.$ZodType, path: Path): unknown {
    const schema = unwrap(wanted)
    if (schema instanceof z.ZodDiscriminatedUnion) return this.variant(tree, schema, path)
    if (schema instanceof z.ZodUnion) {
      // One text or a list of them; any wider union is free-form JSON.
      const option = schema.options.length === 2 && schema.options[tree.kind === 'list' ? 1 : 0]
      return option ? this.fit(tree, option, path) : plain(tree)
    }
    if (schema instanceof z.ZodArray) {
      const items = tree.kind === 'list' ? tree.items : [tree]
      return items.map((item, place) => this.fit(item, schema.element, [...path, place]))
    }
    if (tree.kind === 'scalar') return tree.value === null ? null : this.scalar(tree, schema, path)
    if (tree.kind === 'list') return plain(tree)
    if (schema instanceof z.ZodObject) return this.object(tree.entries, schema, path)
    if (!(schema instanceof z.ZodRecord)) return plain(tree)
    const entries = this.once(tree.entries, path).filter(({ at, suspect, value }) => {
      const isStray = suspect && !this.isPlausible(value, schema.valueType)
      if (isStray) this.schemaFaults.push(strayText(at, path))
      return !isStray
    })
    return Object.fromEntries(entries.map(({ key, value }) => [key, this.fit(value, schema.valueType, [...path, key])]))
  }

  private variant(tree: Tree, schema: z.ZodDiscriminatedUnion, path: Path): unknown {
    const { discriminator } = schema.def
    const options = schema.options.filter((option) => option instanceof z.ZodObject)
    const kinds = options.flatMap((option) => choicesOf(option.shape[discriminator]))
    const written = entryOf(tree, discriminator)?.value
    const kindPath = [...path, discriminator]
    if (!written) {
      const misspelt = tree.kind === 'map' && tree.entries.find(({ key }) => distance(key, discriminator) <= 2)
      const remedy = misspelt ? `Did you mean it by "${misspelt.key}"?` : `Add it, as one of: ${kinds.join(', ')}.`
      this.schemaFaults.push({ at: tree.at, path: kindPath, message: `"${discriminator}" is missing.`, remedy })
      return undefined
    }
    const option = options[kinds.indexOf(String(this.fit(written, z.enum(kinds), kindPath)))]
    return option && this.fit(tree, option, path)
  }

  private object(entries: TreeEntry[], schema: z.ZodObject, path: Path): unknown {
    const names = Object.keys(schema.shape)
    const known = entries.flatMap((entry) => {
      const key = names.includes(entry.key) ? entry.key : names.find((name) => loose(name) === loose(entry.key))
      if (key) return [{ ...entry, key }]
      // A slip of a known key may be shown if it lacks a value or follows a secret, but not both.
      const doubts = Number(isEmpty(entry.value)) + Number(entry.suspect === true)
      const isShown = /^[\w$-]{1,60}$/.test(entry.key) && doubts <= (meantBy(entry.key, names) ? 1 : 0)
      if (!isShown) this.schemaFaults.push(strayText(entry.at, path))
      else {
        const message = `"${entry.key}" is not a known key here.`
        this.schemaFaults.push({ at: entry.at, path: [...path, entry.key], message, remedy: suggest(entry.key, names) })
      }
      return []
    })
    const result: Record<string, unknown> = {}
    for (const { key, value } of this.once(known, path)) {
      const wanted = schema.shape[key] as z.ZodType
      if (!isEmpty(value)) result[key] = this.fit(value, wanted, [...path, key])
      // A bare `tls:` asks for encryption; dropping it would silently connect without.
      else if (key === 'tls') result[key] = {}
    }
    return result
  }

  /** Whether a value has the shape that a named entry needs. */
  private isPlausible(tree: Tree, wanted: z.core.$ZodType): boolean {
    const schema = unwrap(wanted)
    if (schema instanceof z.ZodDiscriminatedUnion) return entryOf(tree, schema.def.discriminator) !== undefined
    return schema instanceof z.ZodObject ? tree.kind === 'map' : !isEmpty(tree)
  }

  private once(entries: TreeEntry[], path: Path): TreeEntry[] {
    const seen = new Set<string>()
    for (const { key, at } of entries) {
      if (seen.has(key)) {
        this.schemaFaults.push({
          at,
          path: [...path, key],
          message: `"${key}" is given twice.`,
          remedy: 'Keep one of them.',
        })
      }
      seen.add(key)
    }
    return entries
  }

  private scalar(tree: Extract<Tree, { kind: 'scalar' }>, schema: z.core.$ZodType, path: Path): unknown {
    const fail = (message: string, remedy: string): void =>
      void this.schemaFaults.push({ at: tree.at, path, message, remedy })
    const text = typeof tree.value === 'string' ? this.expand(tree.value, path, fail) : tree.text
    if (schema instanceof z.ZodString) return text
    const choices = choicesOf(schema)
    if (namesIn(text).length > 0 && !isFixedAtReading(path)) {
      const standIn = [1, true, ...choices].find((value) => z.safeParse(schema, value).success)
      if (standIn !== undefined) this.unfilled.push({ path, text, standIn })
      return text
    }
    if (schema instanceof z.ZodBoolean) return BOOLEANS.get(loose(text)) ?? text
    if (choices.length === 0) {
      if (typeof tree.value !== 'string') return tree.value
      return /^\s*-?\d+(\.\d+)?\s*$/.test(text) ? Number(text) : text
    }
    const choice = choices.find((name) => loose(name) === loose(text))
    // The value is not quoted: it may be a variable's, or a secret under the wrong key.
    if (!choice) fail(`This is not a known ${String(path.at(-1))}.`, suggest(text, choices))
    return choice
  }
}
