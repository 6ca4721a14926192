import { randomUUID } from 'node:crypto'
import { prettyJson } from '../common/pretty-json'

/** Indents JSON text for a terminal. JSON lets some control characters stand bare, and they are escaped here. */
export function readable(json: string): string {
  return prettyJson(json).replace(/[\x7f-\x9f]/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`)
}

/** Prints a value as JSON, with each `body`, which is JSON text, as a `document` that keeps every digit. */
export function printWithDocuments(value: unknown): void {
  const [mark, bodies] = [randomUUID(), [] as string[]]
  const marked = JSON.stringify(value, (_, member: unknown) => {
    if (typeof member !== 'object' || member === null || !('body' in member) || typeof member.body !== 'string')
      return member
    bodies.push(member.body)
    return { ...member, body: undefined, document: mark }
  })
  process.stdout.write(`${readable(marked.replaceAll(`"${mark}"`, () => bodies.shift()!))}\n`)
}
