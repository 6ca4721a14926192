import { hash } from 'node:crypto'
import type { DraftTask } from '../api'
import { type Expand, mapTexts } from './texts'
import { expandVariables, namesIn, variableName } from './variable-syntax'

/** Where a part of a salt is written in an expression. `quote` is empty for a number or a bare variable. */
interface Span {
  from: number
  to: number
  quote: string
}

const HASH = /^(hash|sha256)$/i
const TOKEN = /\}\}|\$\{\w+\}|\d[\w.]*|[\w$\u0080-\uffff]+|\S/g

/** The place of the quote that ends the text which starts at `from`, or else the end. */
export function endOfQuoted(text: string, from: number, quote: string): number {
  let at = from
  while (at < text.length && text[at] !== quote) at += text[at] === '\\' && quote !== '`' ? 2 : 1
  return at
}

/**
 * The literals in the second argument of each `hash`. It goes by tokens and not by the parser, because a draft holds
 * expressions that are half typed, and a variable may stand outside quotes.
 */
function* saltsIn(text: string): Generator<Span> {
  for (let at = text.indexOf('{{'); at >= 0; at = text.indexOf('{{', at)) {
    const brackets: { isHash: boolean; argument: number; inSalt: boolean }[] = []
    let [beforeLast, last] = ['', '']
    for (at += 2; last !== '}}';) {
      TOKEN.lastIndex = at
      const match = TOKEN.exec(text)
      if (!match) return
      const [token] = match
      at = match.index + token.length
      const inner = brackets.at(-1)
      const isSalt = inner !== undefined && inner.isHash && inner.argument > 0
      const inSalt = isSalt || inner?.inSalt === true
      if (token === "'" || token === '"' || token === '`') {
        const to = Math.min(endOfQuoted(text, at, token), text.length)
        if (inSalt && token !== '`' && to > at) yield { from: at, to, quote: token }
        at = to + 1
      } else if (token === '(' || token === '[') {
        brackets.push({ isHash: token === '(' && HASH.test(last), argument: beforeLast === '|' ? 1 : 0, inSalt })
      } else if (token === ')' || token === ']') brackets.pop()
      else if (token === ',' && inner) inner.argument++
      else if ((isSalt && /^\d/.test(token)) || (inSalt && token.startsWith('${'))) {
        yield { from: match.index, to: at, quote: '' }
      }
      ;[beforeLast, last] = [last, token]
    }
  }
}

/** The variables that a text uses as salts, with the quote around each. */
export function saltVariablesIn(text: string): [name: string, quote: string][] {
  return [...saltsIn(text)].flatMap(({ from, to, quote }) =>
    namesIn(text.slice(from, to)).map((name): [string, string] => [name, quote]),
  )
}

/**
 * Finds a salt in the keychain, and tells whether one that is entered again is the same. It reveals no more than the
 * checkpoint's fingerprints, or any hashed document.
 */
export function saltKey(value: string): string {
  return `salt ${hash('sha256', `millrace salt ${value}`).slice(0, 32)}`
}

export const isSaltKey = (key: string | undefined): boolean => key?.startsWith('salt ') === true

/**
 * The task with a variable in place of each salt that is written out, and those salts by their variables. A value is
 * the text exactly as it was written, so that the expression and its fingerprint are the same once it is put back.
 */
export function splitSalts<T extends DraftTask>(
  task: T,
  spared?: ReadonlySet<string>,
): { task: T; salts: Map<string, string> } {
  const salts = new Map<string, string>()
  const whole = JSON.stringify(task.tables)
  if (!/hash|sha256/i.test(whole)) return { task, salts }
  const used = new Set(namesIn(JSON.stringify(task)))
  const keys = Object.entries(task.variables ?? {}).filter(([name]) => used.has(name))
  const names = new Map(keys.map(([name, key]) => [key, name]))
  let count = 1
  const nameOf = (value: string): string => {
    let name = names.get(saltKey(value))
    while (name === undefined) {
      const next = variableName(task.name, count++ === 1 ? 'salt' : `salt_${count - 1}`)
      if (!used.has(next)) names.set(saltKey(value), (name = next))
    }
    salts.set(name, value)
    return name
  }
  const hide: Expand = (text) => {
    let [result, at] = ['', 0]
    for (const { from, to } of saltsIn(text)) {
      const written = text.slice(from, to)
      const value = expandVariables(written, {}, () => undefined)
      if (namesIn(written).length > 0 || spared?.has(value)) continue
      result += `${text.slice(at, from)}\${${nameOf(value)}}`
      at = to
    }
    return result + text.slice(at)
  }
  const { tables } = mapTexts({ tables: task.tables }, hide)
  if (salts.size === 0) return { task, salts }
  const variables = Object.fromEntries([...keys, ...[...salts].map(([name, value]) => [name, saltKey(value)])])
  return { task: { ...task, tables, variables }, salts }
}
