import type { TableRef } from '../../../model/table'
import { tokenize, type SqlMode } from '../sql/tokens'

/** A token, or a dotted name taken as one. */
export interface SqlTerm {
  /** A bare word in upper case, or a symbol. Empty for anything quoted or dotted. */
  key: string
  /** The parts of a name; empty for a symbol or string. */
  parts: string[]
}

export function* termsOf(sql: string, mode?: SqlMode): Generator<SqlTerm> {
  let name: SqlTerm | undefined
  let dotted = false
  for (const { kind, key, text } of tokenize(sql, mode)) {
    if (kind === 'code') continue
    const isName = kind === 'word' || kind === 'name'
    if (name && key === '.') dotted = true
    else if (name && dotted && isName) {
      name = { key: '', parts: [...name.parts, text] }
      dotted = false
    } else {
      if (name) yield name
      dotted = false
      name = isName ? { key, parts: [text] } : undefined
      if (!isName) yield { key, parts: [] }
    }
  }
  if (name) yield name
}

/** The table, view or routine that a term names. */
export function objectOf(term: SqlTerm | undefined, database: string): TableRef[] {
  const [first, second] = term?.parts ?? []
  return first === undefined
    ? []
    : [second === undefined ? { database, name: first } : { database: first, name: second }]
}
