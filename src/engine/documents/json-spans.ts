// Finds where values end in valid JSON text, without parsing it: that would round big numbers, and take longer.
const QUOTE = 0x22
const COMMA = 0x2c
const BACKSLASH = 0x5c

const opens = (code: number): boolean => code === 0x7b || code === 0x5b
export const closes = (code: number): boolean => code === 0x7d || code === 0x5d

/** The index after the string that opens at `at`. */
export function endOfString(json: string, at: number): number {
  for (;;) {
    at = json.indexOf('"', at + 1)
    if (at < 0) return json.length
    let escapes = 0
    while (json.charCodeAt(at - 1 - escapes) === BACKSLASH) escapes++
    if (escapes % 2 === 0) return at + 1
  }
}

/** The index after the value at `at`. A number or a word takes the white space after it along. */
export function endOfValue(json: string, at: number): number {
  for (let depth = 0; at < json.length;) {
    const code = json.charCodeAt(at)
    if (depth === 0 && (code === COMMA || closes(code))) break
    at = code === QUOTE ? endOfString(json, at) : at + 1
    if (opens(code)) depth++
    else if (closes(code) ? --depth === 0 : code === QUOTE && depth === 0) break
  }
  return at
}

/** The text of a JSON string. */
export function unquote(json: string): string {
  return json.includes('\\') ? (JSON.parse(json) as string) : json.slice(1, -1)
}
