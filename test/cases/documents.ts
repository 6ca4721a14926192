import { parse } from 'lossless-json'
import type { SearchServer } from '../rig'

export type Documents = Record<string, unknown>

/** JSON with every number as `#digits`, so that none is rounded before it is compared. */
export function parseExactly(json: string): unknown {
  return parse(json, null, (digits) => `#${digits}`)
}

/** Every `_source` of an index by id, straight from the server. */
export async function readDocuments(
  search: SearchServer,
  index: string,
  read: (json: string) => unknown = parseExactly,
): Promise<Documents> {
  interface Answer {
    _scroll_id: string
    hits: { hits: { _id: string; _source: unknown }[] }
  }
  const post = async (path: string, body: object): Promise<Answer> => {
    const login = search.user && { authorization: `Basic ${btoa(`${search.user}:${search.password}`)}` }
    const headers = { 'content-type': 'application/json', ...login }
    const response = await fetch(`${search.url}/${path}`, { method: 'POST', headers, body: JSON.stringify(body) })
    const text = await response.text()
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${text}`)
    return read(text) as Answer
  }
  await search.request('POST', `${index}/_refresh`)
  const documents: Documents = {}
  let answer = await post(`${index}/_search?scroll=2m`, { size: 5000, sort: ['_doc'] })
  while (answer.hits.hits.length) {
    for (const hit of answer.hits.hits) documents[hit._id] = hit._source
    answer = await post('_search/scroll', { scroll: '2m', scroll_id: answer._scroll_id })
  }
  await search.request('DELETE', '_search/scroll', { scroll_id: answer._scroll_id }).catch(() => undefined)
  return documents
}
