import { findColumn, requireColumn } from '../../../documents/columns'
import { RuleError } from '../../../documents/rule-error'
import type { Filter } from '../../../model/dialect'
import type { Column, TableSchema } from '../../../model/table'
import { faultIn } from './read-only'
import { tokenize, type Token } from './tokens'

const CLOCK_CALLS = /^(now|sysdate|curdate|curtime|rand|uuid)$/i
const UNSTABLE_WORDS = /^(select|(current|utc)_(date|time|timestamp)|localtime|localtimestamp)$/i
const VALUE_WORDS = /^(true|false|null|current_user|\d+(e\d+)?|0x[\da-f]+|0b[01]+)$/i
const COMPARISON = /^(<=>|!=|<>|<=|>=|=|<|>)\s*(.+)$/s

function refuse(message: string, offset: number): RuleError {
  return new RuleError(message, "Write one condition that only reads, such as status <> 'void'.", offset)
}

/** The name that a token may stand for. */
function nameOf({ kind, text }: Token): string | undefined {
  return kind === 'name' || kind === 'word' ? text : undefined
}

/** In PolarDB's `column op value`, null tests for NULL and text needs no quotes. Any other term is SQL already. */
function termSql(where: string, [left, sign]: Token[], end: number, columns: readonly Column[]): string {
  if (!left) throw refuse('A condition is missing.', end)
  const text = where.slice(left.offset, end).trimEnd()
  // A line break keeps a trailing comment from swallowing what is put after the term.
  const whole = /#|--/.test(text) ? `${text}\n` : text
  const name = nameOf(left)
  const [, operator, value] = (sign && COMPARISON.exec(text.slice(sign.offset - left.offset))) ?? []
  const isKeyword = (word: string): boolean => VALUE_WORDS.test(word) || UNSTABLE_WORDS.test(word)
  if (name === undefined || value === undefined || (left.kind === 'word' && isKeyword(name))) return whole

  const column = columns[requireColumn(columns, name, left.offset)]!
  if (operator !== '=' && operator !== '!=' && operator !== '<>') return whole
  const subject = where.slice(left.offset, sign!.offset).trimEnd()
  if (/^null$/i.test(value)) return `${subject} IS ${operator === '=' ? '' : 'NOT '}NULL`
  const bare =
    ['text', 'enum', 'set'].includes(column.kind) &&
    /^[\w\u0080-\uffff][\w\u0080-\uffff@-]*$/.test(value) &&
    !isKeyword(value) &&
    findColumn(columns, value.split('-')[0]!) < 0
  return bare ? `${subject} ${operator} '${value}'` : whole
}

/** Accepts a SQL condition, or conditions joined by commas that mean AND. */
export function compileFilter(where: string, columns: readonly Column[]): Filter {
  const fault = faultIn(where)
  if (fault) throw refuse(`The filter has ${fault.what}.`, fault.offset)
  const tokens = [...tokenize(where)]
  const terms: string[] = []
  let depth = 0
  let first = 0
  tokens.forEach(({ key, offset }, at) => {
    depth += key === '(' ? 1 : key === ')' ? -1 : 0
    if (key !== ',' || depth > 0) return
    terms.push(termSql(where, tokens.slice(first, at), offset, columns))
    first = at + 1
  })
  terms.push(termSql(where, tokens.slice(first), where.length, columns))

  const inputs = tokens.map((token) => findColumn(columns, nameOf(token) ?? '')).filter((at) => at >= 0)
  const unstable = tokens.some(({ key }, at) => {
    const called = tokens[at + 1]?.key === '('
    const clock = CLOCK_CALLS.test(key) || (key === 'UNIX_TIMESTAMP' && tokens[at + 2]?.key === ')')
    return UNSTABLE_WORDS.test(key) || (called && clock)
  })
  return { sql: terms.length === 1 ? terms[0]! : `(${terms.join(') AND (')})`, inputs: [...new Set(inputs)], unstable }
}

/** The server gives no position, but it quotes the name that it lacks or the text where it stopped. */
export function offsetIn(where: string, table: TableSchema, message: string): number | undefined {
  const tokens = [...tokenize(where)]
  const culprit =
    tokens.find(({ offset }) => message.includes(`near '${where.slice(offset, offset + 40).trimEnd()}`)) ??
    tokens.find((token) => {
      const name = nameOf(token)
      if (name === undefined || findColumn(table.columns, name) >= 0) return false
      return [`'${name}'`, `.${name}'`, `.${name} `].some((quoted) => message.includes(quoted))
    })
  return culprit?.offset ?? (message.includes("near ')") ? where.trimEnd().length : undefined)
}
