import { MillraceError } from '../../errors'
import type { IndexSettings } from '../../model/task'
import { pathOf, type SearchClient } from './client'

type AnalyzerDefinition = {
  type?: string
  tokenizer?: string
  filter?: string | string[]
  char_filter?: string | string[]
}
type Analysis = Record<string, Record<string, AnalyzerDefinition> | undefined>

const LONGEST_TEXT = 10_000

/** A custom analyzer is sent part by part, so that trying one needs no index. */
export async function analyze(
  client: SearchClient,
  text: string,
  name: string,
  settings: IndexSettings,
): Promise<string[]> {
  const analysis = (settings.analysis ?? {}) as Analysis
  const part = (kind: string, name: string): unknown => analysis[kind]?.[name] ?? name
  const parts = (kind: 'filter' | 'char_filter'): unknown[] =>
    [own?.[kind] ?? []].flat().map((name) => part(kind, name))
  const own = analysis.analyzer?.[name]
  if (own && !own.tokenizer && Object.keys(own).length > 1) {
    throw new MillraceError('unsupported', `${name} configures a built-in analyzer, which only an index can try.`, {
      remedy: 'Write it as a tokenizer with filters to try it here. The task can use it as it is.',
    })
  }
  const how = own?.tokenizer
    ? { tokenizer: part('tokenizer', own.tokenizer), filter: parts('filter'), char_filter: parts('char_filter') }
    : { analyzer: own?.type ?? name }
  return tokensOf(client, '', text, how, `the analyzer ${name}`)
}

/** The tokens that a field of an index, or one of its analyzers, makes of the text. */
export function analyzeIn(
  client: SearchClient,
  index: string,
  text: string,
  how: { field: string } | { analyzer: string },
): Promise<string[]> {
  return tokensOf(client, pathOf(index), text, how, `to analyze a text for ${index}`)
}

async function tokensOf(client: SearchClient, at: string, text: string, how: object, what: string): Promise<string[]> {
  const { tokens = [] } = await client.json<{ tokens?: { token: string }[] }>({
    method: 'POST',
    path: `${at}/_analyze`,
    body: { ...how, text: text.slice(0, LONGEST_TEXT) },
    what,
    invalid: 'bad-request',
  })
  return tokens.map(({ token }) => token)
}
