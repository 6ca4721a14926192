import type { Doc } from '../model/plan'
import type { Row } from '../model/table'
import type { Node } from './tree'

/** Far below the length at which making a body could fail. */
const LARGEST = 1 << 20
/** What a cell takes beside its text, both in a row and in a document. */
const CELL_BYTES = 24

/** A document whose body is made when it is read. Of many changes to one row, only the last then costs that. */
export class DeferredDoc implements Doc {
  constructor(
    readonly id: string,
    readonly deferredBytes: number,
    private readonly node: Node,
    private readonly row: Row,
  ) {}

  get body(): string {
    return this.node.write(this.row, '{', '}')
  }
}

/** A row's failure must be known when its change is staged, so only fields that cannot fail may wait. */
export function canDefer({ fields }: Node): boolean {
  return fields.every(({ compute, spec }) => !compute && spec.column.kind !== 'geometry')
}

/** Roughly what the row holds in memory; undefined if it is too large to wait. */
export function deferredBytesOf(row: Row): number | undefined {
  let bytes = row.length * CELL_BYTES
  for (const cell of row) if (typeof cell === 'string') bytes += cell.length
  return bytes <= LARGEST ? bytes : undefined
}
