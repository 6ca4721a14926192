import { isUtf8 } from 'node:buffer'

/** The HBase shell's notation: printable ASCII as it is, any other byte and the backslash as `\xHH`. */
export function escapeBytes(bytes: Buffer): string {
  const hex = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')
  return bytes.toString('latin1').replace(/[^ -[\]-~]/g, (character) => `\\x${hex(character)}`)
}

export function unescapeBytes(text: string): Buffer {
  const latin1 = text.replace(/\\x([0-9A-F]{2})/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
  return Buffer.from(latin1, 'latin1')
}

/** The text itself if the bytes are UTF-8, else their escaped form. */
export function readable(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : escapeBytes(bytes)
}

const ESCAPE = /\\x[0-9A-F]{2}/
const CONTROL = /\p{Cc}/u

/** A row key or qualifier as text. Distinct bytes give distinct texts, which `nameBytes` turns back. */
export function nameText(bytes: Buffer): string {
  const text = bytes.toString()
  return isUtf8(bytes) && !ESCAPE.test(text) && !CONTROL.test(text) ? text : escapeBytes(bytes)
}

export function nameBytes(text: string): Buffer {
  return ESCAPE.test(text) ? unescapeBytes(text) : Buffer.from(text)
}
