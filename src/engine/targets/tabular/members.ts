import { formOfType } from '../../documents/values'
import type { Column } from '../../sources/table'
import type { FieldSpec } from '../target'

const QUOTE = 34
const BACKSLASH = 92
const COMMA = 44

/** The index after the string that opens at `at`. */
function endOfString(json: string, at: number): number {
  for (;;) {
    at = json.indexOf('"', at + 1)
    if (at < 0) return json.length
    let escapes = 0
    while (json.charCodeAt(at - 1 - escapes) === BACKSLASH) escapes++
    if (escapes % 2 === 0) return at + 1
  }
}

/** The index of the comma or brace that ends the value at `at`. */
function endOfValue(json: string, at: number): number {
  for (let depth = 0; at < json.length;) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) {
      at = endOfString(json, at)
      continue
    }
    if (code === 123 || code === 91) depth++
    else if (code === 125 || code === 93 ? depth-- === 0 : code === COMMA && depth === 0) break
    at++
  }
  return at
}

function unquote(json: string): string {
  return json.includes('\\') ? (JSON.parse(json) as string) : json.slice(1, -1)
}

/**
 * Gives each member of a document that is not null, with its value still as JSON text. Parsing would round big
 * numbers and rewrite the text of JSON columns.
 */
export function forEachMember(body: string, visit: (name: string, json: string) => void): void {
  for (let at = body.indexOf('"'); at >= 0;) {
    const nameEnd = endOfString(body, at)
    const start = body.indexOf(':', nameEnd) + 1
    const end = endOfValue(body, start)
    const json = body.slice(start, end).trim()
    if (json !== 'null') visit(unquote(body.slice(at, nameEnd)), json)
    at = body.indexOf('"', end)
  }
}

/** What a field's values are in a document. A `type` for text has already made a string of JSON. */
export function kindIn({ column, options }: FieldSpec): Column['kind'] {
  return column.kind === 'json' && formOfType(options.type) === 'text' ? 'text' : column.kind
}

/** A member's value as the text of one cell. A SET is joined by commas; JSON and embedded rows stay JSON. */
export function cellText(json: string, kind: Column['kind'] | undefined): string {
  if (kind === 'json') return json
  if (json.charCodeAt(0) === QUOTE) return unquote(json)
  return kind === 'set' && json.startsWith('[') ? (JSON.parse(json) as unknown[]).join(',') : json
}

/** The start of a value, for a message. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text)
}
