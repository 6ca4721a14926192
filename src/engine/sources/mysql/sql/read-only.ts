import { MillraceError } from '../../../errors'
import { tokenize, type Token } from './tokens'

export interface Fault {
  /** Completes "The filter has …". */
  what: string
  offset: number
}

/** A read-only session still allows these. */
const SIDE_EFFECTS = new Set([
  'GET_LOCK',
  'RELEASE_LOCK',
  'RELEASE_ALL_LOCKS',
  'SLEEP',
  'BENCHMARK',
  'LOAD_FILE',
  'NEXTVAL',
  'SETVAL',
])

/** Wraps a user's filter or query in parentheses that it cannot leave. Throws if it could do anything but read. */
export function enclose(sql: string, what: 'filter' | 'query'): string {
  const text = what === 'query' ? sql.replace(/;\s*$/, '') : sql
  const fault = faultIn(text)
  if (fault) {
    throw new MillraceError('query-failed', `The ${what} has ${fault.what} at character ${fault.offset + 1}.`, {
      remedy: `A ${what} must be one ${what === 'query' ? 'SELECT' : 'condition'} that only reads.`,
    })
  }
  // The line break ends a trailing comment.
  return `(${text}\n)`
}

/** The first thing in a user's SQL that could do more than read. The server may take double quotes either way. */
export function faultIn(sql: string): Fault | undefined {
  return firstFault([...tokenize(sql)]) ?? firstFault([...tokenize(sql, { ansiQuotes: true })])
}

function firstFault(tokens: Token[]): Fault | undefined {
  const open: number[] = []
  for (const [i, { kind, key, text, offset }] of tokens.entries()) {
    const next = tokens[i + 1]?.key
    let what: string | undefined
    if (kind === 'broken') what = 'a quote or comment that is not closed'
    else if (kind === 'code') what = 'a comment that the server would run'
    else if (key === ';') what = 'a second statement'
    else if (key === '(') open.push(offset)
    else if (key === ')' && open.pop() === undefined) what = 'a ) without its ('
    // A number needs no space before a keyword: 1.0INTO.
    else if (/^(\d+(E\d+)?)?(INTO|PROCEDURE)$/.test(key)) what = key.replace(/^\d+(E\d+)?/, '')
    else if (/^(\d+(E\d+)?)?FOR$/.test(key) && (next === 'UPDATE' || next === 'SHARE')) what = 'a locking read'
    else if (/^(\d+(E\d+)?)?LOCK$/.test(key) && next === 'IN') what = 'a locking read'
    else if (key === ':' && next === '=') what = 'an assignment'
    else if (next === '(' && SIDE_EFFECTS.has(text.toUpperCase())) what = `a call of ${text.toUpperCase()}`
    if (what) return { what, offset }
  }
  return open.length ? { what: 'a ( without its )', offset: open[0]! } : undefined
}
