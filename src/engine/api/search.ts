export interface SearchRequest {
  /** Words, the server's query string, or its JSON if it starts with a brace. Empty finds every document. */
  query: string
  offset?: number
  /** Default: 10. At most 100. */
  limit?: number
  /** Also gives each hit's whole document. */
  whole?: boolean
}

/** A stretch of a value. It is the user's text, never markup. */
export interface Segment {
  text: string
  matched?: boolean
}

export interface SearchHit {
  id: string
  /** Absent where the query sorts by something else. */
  score?: number
  /** The passages that the server highlighted, by dotted path. */
  matches: { path: string; passages: Segment[][] }[]
  /** The start of the document's first members that are not null. Strings are their text, and all else is JSON with every digit. */
  fields: { name: string; value: string }[]
  /** How many more members it has. */
  moreFields: number
  /** JSON text. */
  body?: string
}

/** What one field makes of a word, and of one of its own values. */
export interface FieldAnalysis {
  path: string
  /** Absent if the mapping lacks the field. */
  type?: string
  analyzer?: string
  /** False if no query can find its values. */
  searchable: boolean
  /** Why it may not find the word, as sentences. */
  note?: string
  /** What is looked up for the word. Absent where nothing is analyzed, or the user may not ask. */
  tokens?: string[]
  /** The nearest value that was seen, or a part of it, and what is indexed for that. */
  sample?: { id: string; text: string; tokens?: string[] }
}

/** A word of a query that has no hits, tried by itself. */
export interface WordTrial {
  word: string
  /** The field that the query names for it. */
  field?: string
  documents: number
  /** Where it finds nothing: the fields that tell most about why. */
  fields: FieldAnalysis[]
}

export interface SearchResult {
  index: string
  total: number
  /** How many of the hits the server lets one page through. */
  reachable: number
  tookMs: number
  hits: SearchHit[]
  /** Something to know about the result, as a sentence. */
  note?: string
  words: WordTrial[]
}

export interface SearchCalls {
  /** The names under which readers search the task's indices. The source is only asked if the task has not run here. */
  listIndices(task: string): Promise<string[]>
  /** Needs the target alone, and no run. */
  search(task: string, index: string, request: SearchRequest): Promise<SearchResult>
}
