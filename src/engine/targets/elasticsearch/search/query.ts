import { isLosslessNumber, parse, stringify } from 'lossless-json'
import { MillraceError } from '../../../errors'

/** One word of a query, with the query for it alone. */
export interface Word {
  text: string
  field?: string
  /** The server looks it up as it is, without the field's analyzer. */
  verbatim?: boolean
  /** It is asked for inside a `nested` query. */
  nested?: boolean
  query: object
}

export interface Query {
  query: object
  sort?: unknown
  words: Word[]
}

type QueryObject = Record<string, unknown>

const LONGEST_QUERY = 100_000
const OPERATORS = ['AND', 'OR', 'NOT', '&&', '||']
const SYNTAX = /["():[\]{}\\/^~<>=!]|(^|\s)[-+]/
/** A sign, a field, and then the start of a group, a phrase, a range, a pattern or a word. Or else the end of a group. */
const PARTS =
  /([-+!]?)(?:((?:\\.|[^\s\\:()"[{/])+):\s*)?(\(|"(?:\\.|[^"\\])*"|[[{][^\]}]*[\]}]|\/(?:\\.|[^/\\])*\/|(?:\\.|[^\s\\()])+)|\)/g
const BOOST = /(?<!\\)[~^][\d.]*$/
const ANALYZED = ['match', 'match_phrase', 'match_phrase_prefix', 'match_bool_prefix']
const VERBATIM = ['term', 'terms', 'prefix', 'wildcard', 'fuzzy']

const isMembers = (value: unknown): value is QueryObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isLosslessNumber(value)

const unescaped = (text: string): string => text.replace(/\\(.)/g, '$1')

const queryString = (query: string): object => ({ query_string: { query, default_operator: 'AND' } })

/** The client would print the query with rounded numbers, so the server gets it as text. */
const wrapped = (query: unknown): object => ({ wrapper: { query: Buffer.from(stringify(query)!).toString('base64') } })

/** Those that a document has to hold: no excluded ones, and no ranges. */
function wordsOfText(text: string): Word[] {
  const words: Word[] = []
  const groups: { field?: string; excluded: boolean }[] = []
  let not = false
  for (const [part, sign, own, value] of text.matchAll(PARTS)) {
    const field: string | undefined = own ?? groups.at(-1)?.field
    const excluded: boolean = not || sign === '-' || sign === '!' || groups.at(-1)?.excluded === true
    not = part === 'NOT'
    if (value === undefined) groups.pop()
    else if (value === '(') groups.push({ field, excluded })
    else if (!excluded && !OPERATORS.includes(part) && !/^[[{/<>~^]/.test(value) && !field?.startsWith('_')) {
      const bare = value.startsWith('"') ? value.slice(1, -1) : value.replace(BOOST, '')
      words.push({
        text: unescaped(bare),
        field: field?.includes('*') ? undefined : field && unescaped(field),
        verbatim: !value.startsWith('"') && /(?<!\\)[*?]/.test(value),
        query: queryString(field ? `${field}:${value}` : value),
      })
    }
  }
  return words
}

function* wordsOfJson(node: unknown, nested?: unknown): Generator<Word> {
  if (Array.isArray(node)) for (const element of node) yield* wordsOfJson(element, nested)
  for (const [kind, clause] of isMembers(node) ? Object.entries(node) : []) {
    const verbatim = VERBATIM.includes(kind)
    if (kind === 'must_not') continue
    if (!isMembers(clause) || !(verbatim || [...ANALYZED, 'multi_match'].includes(kind))) {
      yield* wordsOfJson(clause, kind === 'nested' && isMembers(clause) ? clause.path : nested)
      continue
    }
    const named = Object.entries(clause).find(([key]) => key !== 'boost' && key !== '_name') ?? []
    const [field, asked] = kind === 'multi_match' ? [undefined, clause] : named
    const [value] = [isMembers(asked) ? (asked.query ?? asked.value) : asked].flat()
    if (value === undefined || field?.startsWith('_') || (isMembers(asked) && kind === 'terms')) continue
    const query = wrapped(nested ? { nested: { path: nested, query: { [kind]: clause } } } : { [kind]: clause })
    yield { text: String(value), field, verbatim, nested: nested !== undefined, query }
  }
}

function fromJson(text: string): Query {
  let given: QueryObject
  try {
    given = parse(text) as QueryObject
  } catch (error) {
    throw new MillraceError('bad-request', `The query is not valid JSON: ${(error as Error).message}.`, {
      remedy: 'Correct it there. A query that starts with a brace is read as JSON.',
    })
  }
  const isBody = 'query' in given || 'sort' in given || Object.keys(given).length === 0
  const { query = { match_all: {} }, sort, ...rest } = isBody ? given : ({ query: given } as QueryObject)
  const others = Object.keys(rest)
  if (others.length > 0) {
    throw new MillraceError('bad-request', 'Of a search request, only "query" and "sort" can be given here.', {
      remedy: `Remove ${others.map((key) => `"${key}"`).join(', ')}.`,
    })
  }
  if (!isMembers(query)) {
    throw new MillraceError('bad-request', '"query" is not an object.', {
      remedy: 'Write a query such as {"match": {"name": "door"}}, or type the words without JSON.',
    })
  }
  return { query: wrapped(query), sort: sort && JSON.parse(stringify(sort)!), words: [...wordsOfJson(query)] }
}

export function readQuery(given: string, unsplitWords = true): Query {
  const text = given.trim()
  if (text.length > LONGEST_QUERY) {
    throw new MillraceError('limit-exceeded', 'The query is longer than 100,000 characters.', { remedy: 'Shorten it.' })
  }
  if (text === '') return { query: { match_all: {} }, words: [] }
  if (text.startsWith('{')) return fromJson(text)
  const parts = text.split(/\s+/)
  const plain = parts.length > 1 && !SYNTAX.test(text) && !parts.some((part) => OPERATORS.includes(part))
  // Bare words have to be in one field, as a keyword's are. Joined by AND, each may be in another.
  const together = unsplitWords ? `(${text})` : `"${text}"`
  return { query: queryString(plain ? `${together} OR (${parts.join(' AND ')})` : text), words: wordsOfText(text) }
}
