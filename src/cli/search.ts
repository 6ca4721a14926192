import { styleText } from 'node:util'
import type { FieldAnalysis, SearchHit, SearchResult, Segment, WordTrial } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { someOf } from '../engine/util/words'
import { printWithDocuments } from './json-text'
import { count, EXIT, harmless, plural } from './output'
import { type CommonOptions, withTaskToRead } from './session'

interface Flags extends CommonOptions {
  index?: string
  limit: number
  offset: number
}

/** A document's text stays on its line, and cannot steer the terminal. */
const inLine = (text: string): string => harmless(text.replace(/\s+/g, ' '))

function marked({ text, matched }: Segment): string {
  if (!matched) return inLine(text)
  return process.stdout.hasColors?.() ? styleText(['bold', 'yellow'], inLine(text)) : `[${inLine(text)}]`
}

function describeHit({ id, matches, fields, moreFields }: SearchHit): string[] {
  const others = fields.filter(({ name }) => !matches.some(({ path }) => path === name))
  const rest = [
    ...others.map(({ name, value }) => `${name}: ${value}`),
    ...(moreFields ? [`and ${moreFields} more`] : []),
  ]
  return [
    '',
    inLine(id),
    ...matches.map(
      ({ path, passages }) => `  ${inLine(path)}: ${passages.map((one) => one.map(marked).join('')).join(' … ')}`,
    ),
    ...(rest.length > 0 ? [`  ${inLine(rest.join(' | '))}`] : []),
  ]
}

function describeField({ path, type, analyzer, note, tokens, sample }: FieldAnalysis): string[] {
  const listed = (some: string[]): string => some.map((token) => `[${token}]`).join(' ') || 'nothing'
  const details = [
    note,
    tokens && `Looked up: ${listed(tokens)}`,
    sample && `Document ${sample.id} holds: ${sample.text}`,
    sample?.tokens && `Indexed as: ${listed(sample.tokens)}`,
  ]
  const kind = type ? ` (${type}${analyzer ? `, ${analyzer} analyzer` : ''})` : ''
  return [`  ${inLine(path + kind)}`, ...details.flatMap((line) => (line ? `    ${inLine(line)}` : []))]
}

function describeWord({ word, field, documents, fields }: WordTrial): string[] {
  const finds = documents > 0 ? `finds ${plural(documents, 'document')} by itself` : 'finds nothing'
  return ['', inLine(`"${word}"${field ? ` in ${field}` : ''} ${finds}.`), ...fields.flatMap(describeField)]
}

function describe({ index, total, hits, note, words }: SearchResult, offset: number): string[] {
  const shown = hits.length > 0 ? `${count(offset + 1)} to ${count(offset + hits.length)}` : 'none at this offset'
  const head = `${total === 0 ? 'No hits' : plural(total, 'hit')} in ${index}${hits.length < total ? `; showing ${shown}` : ''}.`
  return [inLine(note ? `${head} ${note}` : head), ...hits.flatMap(describeHit), ...words.flatMap(describeWord)]
}

export function search(reference: string, words: string[], flags: Flags): Promise<number> {
  return withTaskToRead(reference, flags, async ({ calls }, task) => {
    const indices = flags.index === undefined ? await calls.listIndices(task.name) : [flags.index]
    if (indices.length !== 1) {
      throw new MillraceError('bad-request', `Task "${task.name}" has ${plural(indices.length, 'index', 'indices')}.`, {
        remedy: indices.length > 0 ? `Choose one with --index: ${someOf(indices)}.` : 'See why with: millrace check',
      })
    }
    const { offset, limit, json } = flags
    const result = await calls.search(task.name, indices[0]!, { query: words.join(' '), offset, limit, whole: json })
    const hits = result.hits.map(({ id, score, matches, body }) => ({ id, score, matches, body }))
    if (json) printWithDocuments({ ok: true, ...result, hits })
    else process.stdout.write(`${describe(result, offset).join('\n')}\n`)
    return EXIT.clean
  })
}
