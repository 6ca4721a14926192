import { endOfString, endOfValue, unquote } from '../../documents/json-spans'
import { formOfType } from '../../documents/values'
import type { Column } from '../../model/table'
import type { FieldSpec } from '../../model/target'

const QUOTE = 34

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
