import type { RowRequest } from '../engine/api'
import { printWithDocuments, readable } from './json-text'
import { EXIT, print, tell } from './output'
import { type CommonOptions, withTaskToRead } from './session'

export function preview(reference: string, flags: CommonOptions & RowRequest): Promise<number> {
  return withTaskToRead(reference, flags, async ({ calls, subscribe }, { name }) => {
    const { key, index, table, source } = flags
    subscribe((event) => event.kind === 'printed' && tell(event.line))
    const result = await calls.previewRow(name, { key, index, table, source })
    if (flags.json) printWithDocuments({ ok: true, ...result })
    // Standard output holds the documents alone, for a pipe.
    for (const { id, body } of flags.json ? [] : result.documents) {
      tell(`Document ${id} of ${result.index}:`)
      print(flags, undefined, readable(body))
    }
    return EXIT.clean
  })
}
