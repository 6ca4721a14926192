export interface Token {
  /** A `word` is bare and a `name` is quoted. `code` opens a comment that the server runs; `broken` never closes. */
  kind: 'word' | 'name' | 'string' | 'symbol' | 'code' | 'broken'
  /** A name without its quotes. Empty for a string. */
  text: string
  /** A word in upper case, or a symbol; otherwise empty, so that no quoted text passes for a keyword. */
  key: string
  offset: number
}

export interface SqlMode {
  ansiQuotes?: boolean
  noBackslashEscapes?: boolean
}

const WORD = /[\w$\u0080-\uffff]+/y
const CODE_COMMENT = /\/\*[MT]?!\d{0,6}/y

/** Splits SQL as the server does. Comments are dropped, but for the code inside versioned ones. */
export function* tokenize(sql: string, mode: SqlMode = {}): Generator<Token> {
  let inCode = false
  for (let at = 0; at < sql.length;) {
    const offset = at
    const char = sql[at]!
    if (char <= ' ') at++
    else if (char === '#' || (sql.startsWith('--', at) && /^[^!-~\u0080-\uffff]?$/.test(sql.charAt(at + 2)))) {
      at = sql.indexOf('\n', at) + 1 || sql.length
    } else if (matches(CODE_COMMENT, sql, at)) {
      at = CODE_COMMENT.lastIndex
      inCode = true
      yield { kind: 'code', text: '', key: '', offset }
    } else if (inCode && sql.startsWith('*/', at)) {
      at += 2
      inCode = false
    } else if (sql.startsWith('/*', at)) {
      const end = sql.indexOf('*/', at + 2)
      if (end < 0) return yield { kind: 'broken', text: '', key: '', offset }
      at = end + 2
    } else if (char === '`' || char === '"' || char === "'") {
      const isName = char === '`' || (char === '"' && mode.ansiQuotes)
      at = afterQuoted(sql, at, !isName && !mode.noBackslashEscapes)
      if (at < 0) return yield { kind: 'broken', text: '', key: '', offset }
      const text = isName ? sql.slice(offset + 1, at - 1).replaceAll(char + char, char) : ''
      yield { kind: isName ? 'name' : 'string', text, key: '', offset }
    } else if (matches(WORD, sql, at)) {
      at = WORD.lastIndex
      const text = sql.slice(offset, at)
      yield { kind: 'word', text, key: text.toUpperCase(), offset }
    } else {
      at++
      yield { kind: 'symbol', text: char, key: char, offset }
    }
  }
}

function matches(pattern: RegExp, sql: string, at: number): boolean {
  pattern.lastIndex = at
  return pattern.test(sql)
}

function afterQuoted(sql: string, start: number, backslashEscapes: boolean): number {
  const quote = sql[start]
  for (let at = start + 1; at < sql.length; at++) {
    if (backslashEscapes && sql[at] === '\\') at++
    else if (sql[at] === quote && sql[++at] !== quote) return at
  }
  return -1
}
