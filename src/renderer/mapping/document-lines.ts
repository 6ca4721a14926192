import { isLosslessNumber, parse } from 'lossless-json'

/** One line of a document as it is shown. */
export interface DocumentLine {
  depth: number
  name?: string
  text: string
  kind: 'string' | 'number' | 'literal' | 'mark'
  /** The dotted path of its field. */
  path: string
}

const LONGEST_TEXT = 400
const MOST_ELEMENTS = 20

/** Lays JSON text out with every digit of its numbers. Long texts and arrays are cut, and say so. */
export function documentLines(body: string): DocumentLine[] {
  const lines: DocumentLine[] = []
  function add(value: unknown, depth: number, path: string, name?: string): void {
    const line = (text: string, kind: DocumentLine['kind']): number => lines.push({ depth, name, text, kind, path })
    if (typeof value === 'string') {
      const more = value.length > LONGEST_TEXT ? `… ${value.length - LONGEST_TEXT} more characters` : ''
      line(JSON.stringify(value.slice(0, LONGEST_TEXT)) + more, 'string')
    } else if (isLosslessNumber(value)) line(value.value, 'number')
    else if (typeof value !== 'object' || value === null) line(String(value), 'literal')
    else {
      const list = Array.isArray(value)
      const entries = Object.entries(value)
      const [open, close] = list ? '[]' : '{}'
      if (entries.length === 0) return void line(`${open}${close}`, 'mark')
      line(open!, 'mark')
      for (const [key, child] of list ? entries.slice(0, MOST_ELEMENTS) : entries) {
        if (list) add(child, depth + 1, path)
        else add(child, depth + 1, path ? `${path}.${key}` : key, key)
      }
      const cut = list ? entries.length - MOST_ELEMENTS : 0
      if (cut > 0) lines.push({ depth: depth + 1, text: `… ${cut} more`, kind: 'mark', path })
      lines.push({ depth, text: close!, kind: 'mark', path })
    }
  }
  add(parse(body), 0, '')
  return lines
}
