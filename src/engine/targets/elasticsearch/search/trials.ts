import type { FieldAnalysis, WordTrial } from '../../../api/search'
import { analyzeIn } from '../analyze'
import { type FoundIndex, totalOf } from '../catalog'
import type { SearchClient } from '../client'
import { ifOffered } from '../failures'
import { withOriginals } from '../fallback-values'
import type { search } from '../hits'
import { fieldAt, fieldsOf, type MappedField, noteOn } from './fields'
import type { Word } from './query'

const MOST_WORDS = 5
const DOCUMENTS_SEEN = 50
const MOST_FIELDS = 6
const MOST_TOKENS = 30
/** Characters on each side of the nearest place in a value. */
const AROUND = 50
/** Two words that start with so many of the same characters may be forms of one. */
const STEM = 3

export interface Searched {
  client: SearchClient
  found: FoundIndex
  /** The most hits that the server gives. */
  window: number
  ask(body: object, reduce?: (source: Buffer) => string): ReturnType<typeof search>
}

interface SimilarValue {
  text: string
  /** How many of the word's first characters it holds; 0 if too few to mean anything. */
  nearness: number
}

/** Every string and number of a document, with its dotted path. */
function* leavesOf(value: unknown, path = ''): Generator<[string, string | number]> {
  if (typeof value === 'string' || typeof value === 'number') yield [path, value]
  else if (Array.isArray(value)) for (const element of value) yield* leavesOf(element, path)
  else if (typeof value === 'object' && value !== null)
    for (const [name, member] of Object.entries(value)) yield* leavesOf(member, path ? `${path}.${name}` : name)
}

const folded = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()

/** The part of the value around what is most like the word, cut between words. */
function sampleOf(value: string, word: string): SimilarValue {
  const [text, wanted] = [folded(value), folded(word).slice(0, AROUND)]
  let nearness = wanted.length
  const least = Math.max(Math.min(STEM, nearness), Math.ceil(nearness / 2), 1)
  while (nearness >= least && !text.includes(wanted.slice(0, nearness))) nearness--
  if (nearness < least) nearness = 0
  const at = text.indexOf(wanted.slice(0, nearness))
  const [start, end] = [Math.max(0, at - AROUND), at + nearness + AROUND]
  let part = value.slice(start, end)
  if (start > 0) part = part.replace(/^\S{0,20}\s/, '')
  if (end < value.length) part = part.replace(/\s\S{0,20}$/, '')
  return { text: part, nearness }
}

/** By path, the nearest value in the documents with a similar word, and after those in any others. */
async function samplesOf({ ask, window }: Searched, word: Word): Promise<Map<string, SimilarValue & { id: string }>> {
  const similar = (word.text.match(/[\p{L}\p{N}]+/gu) ?? [])
    .slice(0, 3)
    .map((part) => part.slice(0, AROUND).toLowerCase())
  const query = similar.map((part) => `${part}~ ${part}*`).join(' ')
  const should = query ? [{ query_string: { query, lenient: true, default_field: word.field } }] : []
  const nearest = (source: Buffer): string => {
    const best = new Map<string, SimilarValue>()
    for (const [path, value] of leavesOf(JSON.parse(withOriginals(source).toString()))) {
      // A parsed number may have lost digits, so it is only shown if it is the word.
      if (value === '' || (typeof value === 'number' && String(value) !== word.text)) continue
      const sample = sampleOf(String(value), word.text.replace(/^\*|[*?].*/g, ''))
      if (sample.nearness > (best.get(path)?.nearness ?? -1)) best.set(path, sample)
    }
    return JSON.stringify([...best])
  }
  const body = { size: Math.min(DOCUMENTS_SEEN, window), query: { bool: { must: { match_all: {} }, should } } }
  const samples = new Map<string, SimilarValue & { id: string }>()
  for (const hit of (await ifOffered(ask(body, nearest)))?.hits.hits ?? []) {
    for (const [path, sample] of JSON.parse(hit.body || '[]') as [string, SimilarValue][])
      if (sample.nearness > (samples.get(path)?.nearness ?? -1)) samples.set(path, { ...sample, id: hit.id })
  }
  return samples
}

/**
 * Those that hold the nearest values, or else one for each way of analyzing. Unless one holds the word, it may also be
 * in any field that cannot be searched.
 */
function tellingFields({ found }: Searched, word: Word, samples: ReadonlyMap<string, SimilarValue>): MappedField[] {
  const nearest = Math.max(1, ...[...samples.values()].map(({ nearness }) => nearness))
  const near = [...samples].flatMap(([path, { nearness }]) => (nearness === nearest ? fieldAt(found, path) : []))
  if (near.length > 0 && nearest >= word.text.length) return near
  const all = fieldsOf(found)
  const kinds = new Map<string | undefined, MappedField>()
  for (const field of all.filter(({ analyzed }) => analyzed)) {
    const other = kinds.get(field.analyzer)
    if (!other || (!samples.has(other.path) && samples.has(field.path))) kinds.set(field.analyzer, field)
  }
  const first = (near.length > 0 ? near : [...kinds.values()]).slice(0, MOST_FIELDS / 2)
  return [...first, ...all.filter(({ path, searchable }) => !searchable && !first.some((one) => one.path === path))]
}

async function analysisOf(
  { client, found }: Searched,
  word: Word,
  field: MappedField,
  seen: (SimilarValue & { id: string }) | undefined,
): Promise<FieldAnalysis> {
  const { path, type, analyzer, searchAnalyzer, searchable, analyzed } = field
  const tokensOf = async (text: string, analyzer?: string): Promise<string[] | undefined> => {
    const tokens = analyzed && analyzeIn(client, found.concrete, text, analyzer ? { analyzer } : { field: path })
    return tokens ? (await ifOffered(tokens))?.slice(0, MOST_TOKENS) : undefined
  }
  const tokens = word.verbatim && analyzed ? [word.text] : await tokensOf(word.text, searchAnalyzer)
  const sample = seen && { id: seen.id, text: seen.text, tokens: await tokensOf(seen.text) }
  return { path, type, analyzer, searchable, note: noteOn(field, word, tokens), tokens, sample }
}

/** Tries each word of a query that has no hits by itself, and looks into those that find nothing. */
export function tryWords(searched: Searched, words: readonly Word[]): Promise<WordTrial[]> {
  const trial = async (word: Word): Promise<WordTrial[]> => {
    const alone = await ifOffered(searched.ask({ size: 0, query: word.query }))
    if (!alone) return []
    const tried = { word: word.text, field: word.field, documents: totalOf(alone.hits) }
    if (tried.documents > 0) return [{ ...tried, fields: [] }]
    const samples = await samplesOf(searched, word)
    const fields = word.field ? [fieldAt(searched.found, word.field)] : tellingFields(searched, word, samples)
    const analyses = fields.slice(0, MOST_FIELDS).map((one) => analysisOf(searched, word, one, samples.get(one.source)))
    return [{ ...tried, fields: await Promise.all(analyses) }]
  }
  const distinct = new Map(words.map((word) => [JSON.stringify(word.query), word]))
  return Promise.all([...distinct.values()].slice(0, MOST_WORDS).map(trial)).then((trials) => trials.flat())
}
