import { sameColumns } from '../documents/columns'
import { fits, fitted, type IdScheme } from '../documents/ids'
import { cellsOf, isWholeKey, KeyText, sparseRow } from '../documents/keys'
import type { CodeResult } from '../documents/sandbox'
import { problem, type Problem } from '../errors'
import type { Doc, Entry, RowKey } from '../model/plan'
import type { Column, Row } from '../model/table'
import { rowProblem, type Text } from './assembly'
import { deferredBytesOf, DeferredDoc } from './deferred'
import type { Node } from './tree'

export type Code = (body: string) => CodeResult

/** The documents that custom code made of a row. Those of an array are numbered, unless they chose an `_id`. */
export function codeDocs(result: CodeResult, rowId: () => string, separator: string): Doc[] {
  return result.documents.map(({ id, body }, at) => ({
    id: id ?? (result.many ? `${rowId()}${separator}${at}` : rowId()),
    body,
  }))
}

export function collision(id: string): Problem {
  return problem('id-collision', `More than one document has the id ${id}.`)
}

export interface IdSettings {
  ids: IdScheme
  maxIdBytes: number
  separator: string
  /** Another dataset of the index may produce the same ids. */
  shared: boolean
  code?: Code
}

/** Makes a keyed dataset's entries. Rows are those of its first member, and need only hold the row key and the id. */
export class Entries {
  readonly rowKeys: KeyText
  /** Whether ids and row keys can be turned into each other, but for ids that have to be hashed. */
  readonly reversible: boolean

  constructor(
    private readonly columns: readonly Column[],
    key: readonly number[],
    private readonly identity: IdSettings,
  ) {
    const { ids, shared, code } = identity
    this.rowKeys = new KeyText(columns, key)
    this.reversible = !shared && !code && ids.parse !== undefined && sameColumns(ids.inputs, key)
  }

  of(row: Row, body: Text): Entry {
    const rowKey = this.rowKeys.of(row)
    if (typeof body !== 'string') return { ...this.gone(rowKey), problem: body }
    const { ids, maxIdBytes, code, separator } = this.identity
    const id = this.plainId(row)
    if (id !== undefined) return { rowKey, docs: [{ id, body }] }
    try {
      const made = code ? codeDocs(code(body), () => ids.of(row), separator) : [{ id: ids.of(row), body }]
      const docs = made.map((doc) => ({ id: fitted(doc.id, maxIdBytes), body: doc.body }))
      const seen = new Set<string>()
      const twice = docs.length > 1 && docs.find(({ id }) => seen.size === seen.add(id).size)
      return twice ? { rowKey, docs: [], linked: true, problem: collision(twice.id) } : { rowKey, docs, linked: true }
    } catch (error) {
      return { rowKey, docs: [], linked: true, problem: rowProblem(error) }
    }
  }

  /** As `of`, with a body that is made later. Undefined if the entry needs it now. */
  deferred(row: Row, node: Node): Entry | undefined {
    const id = this.plainId(row)
    const bytes = deferredBytesOf(row)
    if (id === undefined || bytes === undefined) return undefined
    return { rowKey: this.rowKeys.of(row), docs: [new DeferredDoc(id, bytes, node, row)] }
  }

  gone(rowKey: RowKey): Entry {
    const key = this.reversible ? this.rowKeys.parse(rowKey) : undefined
    const id = key && this.plainId(this.rowKeys.rowOf(key))
    return id === undefined ? { rowKey, docs: [], linked: true } : { rowKey, docs: [{ id, body: null }] }
  }

  /**
   * Adds the id that the row had before to a linked entry, for an index whose links the store has never seen. It is
   * deleted only if no other row holds it.
   */
  replacing(entry: Entry, before: Row): Entry {
    const { ids, maxIdBytes, code } = this.identity
    if (!entry.linked || code || !isWholeKey(cellsOf(before, ids.inputs))) return entry
    try {
      const id = fitted(ids.of(before), maxIdBytes)
      return entry.docs.some((doc) => doc.id === id) ? entry : { ...entry, docs: [...entry.docs, { id, body: null }] }
    } catch (error) {
      rowProblem(error)
      return entry
    }
  }

  rowKeyOf(id: string): RowKey | undefined {
    const { ids, maxIdBytes } = this.identity
    const values = this.reversible && fits(id, maxIdBytes) ? ids.parse?.(id) : undefined
    return values && this.rowKeys.of(sparseRow(this.columns.length, ids.inputs, values))
  }

  /** The row's id, if it needs no link. */
  private plainId(row: Row): string | undefined {
    const id = this.reversible ? this.identity.ids.of(row) : undefined
    return id !== undefined && fits(id, this.identity.maxIdBytes) ? id : undefined
  }
}
