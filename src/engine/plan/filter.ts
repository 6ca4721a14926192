import { findColumn, requireColumn } from '../documents/columns'
import { RuleError } from '../documents/rule-error'
import type { Column } from '../sources/table'

/** A row filter. The server evaluates it; this only says what it depends on. */
export interface Filter {
  sql: string
  /** The places of the columns that it may read. */
  inputs: number[]
  /** It reads another table or the clock, so its answer can change while the row does not. */
  unstable: boolean
}

export interface Token {
  kind: 'word' | 'name' | 'string' | 'sign'
  text: string
  offset: number
}

const TOKENS =
  /(?<comment>\/\*.*?\*\/|(?:#|--(?=\s|$))[^\n]*)|(?<string>'(?:[^'\\]+(?![^'\\])|\\.|'')*'|"(?:[^"\\]+(?![^"\\])|\\.|"")*")|(?<name>`(?:[^`]|``)+`)|(?<word>[\w$\u0080-\uffff]+)|<=>|[<>!:]=|<>|\/\*|\S/gs
const WRITES = /^(into|update|lock|procedure)$/i
const SIDE_EFFECTS = /^(sleep|benchmark|get_lock|release_lock|release_all_locks|load_file|nextval|setval)$/i
const CLOCK_CALLS = /^(now|sysdate|curdate|curtime|rand|uuid)$/i
const UNSTABLE_WORDS = /^(select|(current|utc)_(date|time|timestamp)|localtime|localtimestamp)$/i
const VALUE_WORDS = /^(true|false|null|current_user|\d+(e\d+)?|0x[\da-f]+|0b[01]+)$/i
const COMPARISON = /^(=|!=|<>|<|>|<=|>=)$/

function refuse(message: string, offset: number): RuleError {
  return new RuleError(message, "Write one condition that only reads, such as status <> 'void'.", offset)
}

/** The tokens, and the text with its comments blanked: the server would run what is inside a versioned one. */
export function tokenize(where: string): { tokens: Token[]; text: string } {
  const tokens: Token[] = []
  let text = ''
  for (const { 0: token, groups = {}, index } of where.matchAll(TOKENS)) {
    if (groups.comment) text += where.slice(text.length, index) + ' '.repeat(token.length)
    else
      tokens.push({
        kind: groups.string ? 'string' : groups.name ? 'name' : groups.word ? 'word' : 'sign',
        text: token,
        offset: index,
      })
  }
  return { tokens, text: text + where.slice(text.length) }
}

export function nameOf({ kind, text }: Token): string | undefined {
  return kind === 'name' ? text.slice(1, -1).replaceAll('``', '`') : kind === 'word' ? text : undefined
}

/** Cuts at the commas outside brackets, and refuses all that is not part of a condition. */
function termsOf(tokens: readonly Token[]): Token[][] {
  const terms: Token[][] = [[]]
  const open: number[] = []
  tokens.forEach((token, at) => {
    const { text, offset } = token
    const called = tokens[at + 1]?.text === '('
    if (/^(['"`]|\/\*)$/.test(text)) throw refuse(`This ${text} is never closed.`, offset)
    if (text === ';' || text === ':=' || WRITES.test(text) || (called && SIDE_EFFECTS.test(nameOf(token) ?? ''))) {
      throw refuse(`A filter can only read, so "${text}" is not allowed.`, offset)
    }
    if (text === '(') open.push(offset)
    if (text === ')' && open.pop() === undefined) throw refuse('This bracket was never opened.', offset)
    if (text !== ',' || open.length > 0) terms.at(-1)!.push(token)
    else if (terms.at(-1)!.length > 0) terms.push([])
    else throw refuse('A condition is missing before this comma.', offset)
  })
  if (open.length > 0) throw refuse('This bracket is never closed.', open.at(-1)!)
  if (terms.at(-1)!.length === 0) throw refuse('A condition is missing.', tokens.at(-1)?.offset ?? 0)
  return terms
}

/** In PolarDB's `column op value`, null tests for NULL and text needs no quotes. Any other term is SQL already. */
function termSql(term: Token[], text: string, columns: readonly Column[]): string {
  const slice = (from: Token, to: Token): string => text.slice(from.offset, to.offset + to.text.length)
  const whole = slice(term[0]!, term.at(-1)!)
  const [left, sign, first] = term
  const name = nameOf(left!)
  if (name === undefined || !sign || !first || !COMPARISON.test(sign.text)) return whole
  if (left!.kind === 'word' && (VALUE_WORDS.test(name) || UNSTABLE_WORDS.test(name))) return whole

  const column = columns[requireColumn(columns, name, left!.offset)]!
  const value = slice(first, term.at(-1)!)
  const equality = !/^[<>]=?$/.test(sign.text)
  if (equality && /^null$/i.test(value)) return `${left!.text} IS ${sign.text === '=' ? '' : 'NOT '}NULL`
  const bare =
    equality &&
    ['text', 'enum', 'set'].includes(column.kind) &&
    first.kind === 'word' &&
    /^[\w\u0080-\uffff@-]+$/.test(value) &&
    !VALUE_WORDS.test(value) &&
    !UNSTABLE_WORDS.test(value) &&
    findColumn(columns, first.text) < 0
  return bare ? `${left!.text} ${sign.text} '${value}'` : whole
}

/** Accepts a SQL condition, or conditions joined by commas that mean AND. */
export function compileFilter(where: string, columns: readonly Column[]): Filter {
  const { tokens, text } = tokenize(where)
  const terms = termsOf(tokens).map((term) => termSql(term, text, columns))
  const inputs = tokens.map((token) => findColumn(columns, nameOf(token) ?? '')).filter((at) => at >= 0)
  const unstable = tokens.some(({ text }, at) => {
    if (tokens[at + 1]?.text !== '(') return UNSTABLE_WORDS.test(text)
    return (
      UNSTABLE_WORDS.test(text) ||
      CLOCK_CALLS.test(text) ||
      (/^unix_timestamp$/i.test(text) && tokens[at + 2]?.text === ')')
    )
  })
  return { sql: terms.length === 1 ? terms[0]! : `(${terms.join(') AND (')})`, inputs: [...new Set(inputs)], unstable }
}
