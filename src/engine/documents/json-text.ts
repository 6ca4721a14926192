// eslint-disable-next-line no-control-regex -- these are the characters that JSON escapes
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/
const ESCAPES = /\\./g
const STRINGS = /"[^"]*"/g
const LINE_BREAKS = /[\r\n]/g

/** What goes between the quotes of a JSON string. */
export function escaped(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text
}

export function quote(text: string): string {
  // Not through `escaped`: cutting the quotes off would copy the text once more.
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`
}

function keysIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0
  let keys = 0
  if (Array.isArray(value)) for (const element of value) keys += keysIn(element)
  else for (const key in value) keys += 1 + keysIn((value as Record<string, unknown>)[key])
  return keys
}

function colonsIn(text: string): number {
  let colons = 0
  for (let at = text.indexOf(':'); at >= 0; at = text.indexOf(':', at + 1)) colons++
  return colons
}

/** Each key has one colon, and any other colon is inside a string. */
function repeatsKey(text: string, parsed: unknown): boolean {
  const keys = keysIn(parsed)
  return colonsIn(text) > keys && colonsIn(text.replace(ESCAPES, '').replace(STRINGS, '')) > keys
}

/**
 * JSON text as it is, on one line, so that no digit is lost. MariaDB also stores text that is not JSON, and objects
 * with a repeated key, which an index refuses: those become a string.
 */
export function embedJson(text: string): string {
  try {
    if (repeatsKey(text, JSON.parse(text))) return quote(text)
  } catch {
    return quote(text)
  }
  // In valid JSON a raw line break can only be white space.
  return text.includes('\n') || text.includes('\r') ? text.replace(LINE_BREAKS, ' ') : text
}

/** The same for text that a server printed. That is valid, but for the line breaks in a long binary value. */
export function embedParsedJson(text: string): string {
  return text.includes('\n') ? embedJson(text) : text
}
