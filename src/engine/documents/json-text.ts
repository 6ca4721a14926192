// eslint-disable-next-line no-control-regex -- these are the characters that JSON escapes
const NEEDS_ESCAPE = /["\\\u0000-\u001f\ud800-\udfff]/
const LINE_BREAKS = /[\r\n]/g

export function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`
}

/** JSON text as it is, on one line, so that no digit is lost. Text that is not JSON becomes a string. */
export function embedJson(text: string): string {
  try {
    JSON.parse(text)
  } catch {
    return quote(text)
  }
  // In valid JSON a raw line break can only be white space.
  return text.includes('\n') || text.includes('\r') ? text.replace(LINE_BREAKS, ' ') : text
}
