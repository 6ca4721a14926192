import { previewRow, type RowRequest } from '../engine/service/preview-row'
import { printWithDocuments, readable } from './json-text'
import { EXIT, print, tell } from './output'
import { type CommonOptions, withTaskToRead } from './session'

export function preview(reference: string, flags: CommonOptions & RowRequest): Promise<number> {
  return withTaskToRead(reference, flags, async ({ context }, { name }) => {
    const result = await previewRow(context, name, { ...flags, onLog: tell })
    if (flags.json) printWithDocuments({ ok: true, ...result })
    // Standard output holds the documents alone, for a pipe.
    for (const { id, body } of flags.json ? [] : result.documents) {
      tell(`Document ${id} of ${result.index}:`)
      print(flags, undefined, readable(body))
    }
    return EXIT.clean
  })
}
