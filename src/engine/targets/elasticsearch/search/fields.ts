import type { FoundIndex } from '../catalog'
import { ASIDE } from '../fallback-values'
import { isSearchable } from '../fit'
import { childOf, isObject, type Property, typeOf, walk, WHOLE_JSON_TYPES } from '../property'
import type { Word } from './query'

/** What an index's mapping says of a path that a query or a document names. */
export interface MappedField {
  path: string
  /** Where a document holds its value: for a sub-field, in the field itself. */
  source: string
  type?: string
  searchable: boolean
  /** The server can say which tokens it makes. */
  analyzed: boolean
  analyzer?: string
  /** Where searches have an analyzer of their own. */
  searchAnalyzer?: string
  /** The innermost nested object that holds it. */
  nested?: string
  /** The name of its keyword sub-field. */
  keyword?: string
  /** For a path that the mapping lacks: the one that differs only in case. */
  meant?: string
}

type MappedIndex = Pick<FoundIndex, 'mapping' | 'settings'>

export function fieldAt({ mapping, settings }: MappedIndex, path: string): MappedField {
  const names = path.split('.')
  let property: (Property & { search_analyzer?: string }) | undefined = mapping
  let [source, nested]: (string | undefined)[] = []
  for (const [at, name] of names.entries()) {
    const above = names.slice(0, at).join('.')
    // These take whatever is below them as a whole.
    if (property.enabled === false || WHOLE_JSON_TYPES.includes(typeOf(property))) break
    if (property.type === 'nested') nested = above
    if (property.fields) source = above
    property = childOf({ properties: property.fields ?? property.properties }, name)
    if (property) continue
    const meant = [...walk(mapping)].find(([other]) => other.toLowerCase() === path.toLowerCase())?.[0]
    return { path, source: path, searchable: false, analyzed: false, meant }
  }
  const type = typeOf(property)
  const searchable = isSearchable(property)
  const configured = (name: string): string | undefined =>
    Object.keys(settings).some((key) => key.startsWith(`index.analysis.analyzer.${name}.`)) ? name : undefined
  const isText = type === 'text' && searchable
  return {
    path,
    source: source ?? path,
    type,
    searchable,
    analyzed: isText || (type === 'keyword' && searchable),
    analyzer: isText ? (property.analyzer ?? configured('default') ?? 'standard') : undefined,
    searchAnalyzer:
      property.search_analyzer ?? (isText && !property.analyzer ? configured('default_search') : undefined),
    nested,
    keyword: Object.entries(property.fields ?? {}).find(([, { type }]) => type === 'keyword')?.[0],
  }
}

export function fieldsOf(index: MappedIndex): MappedField[] {
  return [...walk(index.mapping)].flatMap(([path]) => (path.startsWith(ASIDE) ? [] : fieldAt(index, path)))
}

/** Why the field may miss the word, of which it makes `tokens`. */
export function noteOn(field: MappedField, word: Word, tokens: readonly string[] | undefined): string | undefined {
  const { path, type, nested, keyword, meant } = field
  if (meant) return `The index has no field ${path}. Did you mean ${meant}?`
  if (type === undefined) return `The index's mapping has no field ${path}, so nothing is searched there.`
  if (!field.searchable) return 'It is stored, but cannot be searched. Change its mapping, and rebuild the index.'
  if (isObject({ type })) return `It is an object. Name one of its fields, as in ${path}.name.`
  if (nested && !word.nested) {
    const example = { nested: { path: nested, query: { match: { [path]: word.text } } } }
    return `It is in a nested object, which only a nested query searches: ${JSON.stringify(example)}`
  }
  if (type === 'keyword' || WHOLE_JSON_TYPES.includes(type))
    return 'Only its whole value finds it, in the same case, and a word of it does not.'
  if (type !== 'text') return `It is searched as ${type}, by a whole value or by a range.`
  if (tokens?.length === 0) return 'The analyzer drops this word, so nothing is looked up.'
  if (!word.verbatim) return 'Only a whole token matches. To find the start of one, end the word with *.'
  return `This query compares the word with each token, without analyzing it.${keyword ? ` The whole value is in ${path}.${keyword}.` : ''}`
}
