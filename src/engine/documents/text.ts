// Operations on the text of a row. Each takes time in proportion to the length of its arguments.
import { Parser } from 'htmlparser2'

/** The built-in search can compare the whole of what it seeks at every place, which only a short text makes harmless. */
const SHORT_SEARCH = 64
const SURROGATE = /[\ud800-\udfff]/

/** As `text.split(on)`. A long separator is found by the Knuth-Morris-Pratt method. */
export function cut(text: string, on: string): string[] {
  if (on.length <= SHORT_SEARCH) return text.split(on)
  if (on.length > text.length) return [text]
  const borders = new Int32Array(on.length)
  const extended = (matched: number, code: number): number => {
    while (matched > 0 && on.charCodeAt(matched) !== code) matched = borders[matched - 1]!
    return on.charCodeAt(matched) === code ? matched + 1 : 0
  }
  for (let at = 1; at < on.length; at++) borders[at] = extended(borders[at - 1]!, on.charCodeAt(at))
  const parts: string[] = []
  let start = 0
  for (let at = 0, matched = 0; at < text.length; at++) {
    matched = extended(matched, text.charCodeAt(at))
    if (matched < on.length) continue
    parts.push(text.slice(start, at + 1 - matched))
    start = at + 1
    matched = 0
  }
  return [...parts, text.slice(start)]
}

export function indexOf(text: string, sought: string): number {
  if (sought.length <= SHORT_SEARCH) return text.indexOf(sought)
  const [before, after] = cut(text, sought)
  return after === undefined ? -1 : before!.length
}

export function replaced(text: string, old: string, replacement: string): string {
  return old.length <= SHORT_SEARCH ? text.replaceAll(old, () => replacement) : cut(text, old).join(replacement)
}

/** Walks over at most `most` characters, of which each takes one or two UTF-16 units. */
function walk(text: string, most: number): { characters: number; units: number } {
  let [characters, units] = [0, 0]
  for (; units < text.length && characters < most; characters++) units += text.codePointAt(units)! > 0xffff ? 2 : 1
  return { characters, units }
}

export function characterCount(text: string): number {
  return SURROGATE.test(text) ? walk(text, Infinity).characters : text.length
}

/** The characters from `start` up to `end`, neither of which is negative. */
export function characterSlice(text: string, start: number, end: number): string {
  return SURROGATE.test(text) ? text.slice(walk(text, start).units, walk(text, end).units) : text.slice(start, end)
}

const REVERSED_AT_ONCE = 65_536

export function reversed(text: string): string {
  let result = ''
  for (let rest = text; rest !== '';) {
    const { units } = walk(rest, REVERSED_AT_ONCE)
    result = [...rest.slice(0, units)].reverse().join('') + result
    rest = rest.slice(units)
  }
  return result
}

const BREAKING_TAGS = /^(p|div|br|hr|li|tr|td|th|h[1-6]|ul|ol|dt|dd|table|pre|blockquote|section|article|title)$/

export function stripHtml(html: string): string {
  let text = ''
  let hidden = false
  const onTag = (tag: string, opens: boolean): void => {
    if (tag === 'script' || tag === 'style') hidden = opens
    else if (BREAKING_TAGS.test(tag)) text += ' '
  }
  const parser = new Parser({
    onopentagname: (tag) => onTag(tag, true),
    onclosetag: (tag) => onTag(tag, false),
    ontext: (part) => void (text += hidden ? '' : part),
  })
  parser.end(html)
  return text.replace(/\s+/g, ' ').trim()
}
