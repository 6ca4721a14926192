import protobuf from 'protobufjs'

export interface HbaseCell {
  /** `family:qualifier`. */
  column: Buffer
  timestamp: number
  value: Buffer
}

export interface CellRow {
  key: Buffer
  cells: HbaseCell[]
}

/** A cell to put. Text is stored as UTF-8. */
export interface NewCell {
  column: Buffer
  value: string | Buffer
}

export interface NewRow {
  key: Uint8Array
  cells: readonly NewCell[]
}

export const PROTOBUF = 'application/x-protobuf'

const cellSet = protobuf
  .parse(
    `syntax = "proto2";
    message Cell { optional bytes column = 2; optional int64 timestamp = 3; optional bytes value = 4; }
    message Row { required bytes key = 1; repeated Cell cells = 2; }
    message CellSet { repeated Row rows = 1; }`,
  )
  .root.lookupType('CellSet')

const TAG = { row: 10, key: 10, cell: 18, column: 18, timestamp: 24, value: 34 }

const out = protobuf.Writer.create()

/**
 * Encodes rows that, joined, are the body of a put. Written field by field, since this runs for every cell of a load.
 * Without a timestamp the server's clock is used.
 */
export function rowEncoder(timestamp?: number): (row: NewRow) => Uint8Array {
  out.reset()
  if (timestamp !== undefined) out.uint32(TAG.timestamp).int64(timestamp)
  const stamp = out.finish()
  return ({ key, cells }) => {
    out.reset().uint32(TAG.row).fork().uint32(TAG.key).bytes(key)
    for (const { column, value } of cells) {
      out.uint32(TAG.cell).fork().uint32(TAG.column).bytes(column).raw(stamp).uint32(TAG.value)
      if (typeof value === 'string') out.string(value)
      else out.bytes(value)
      out.ldelim()
    }
    return out.ldelim().finish()
  }
}

export function decodeRows(bytes: Buffer): CellRow[] {
  const { rows } = cellSet.decode(bytes) as unknown as { rows: CellRow[] }
  for (const { cells } of rows) {
    for (const cell of cells) cell.timestamp = Number(protobuf.util.LongBits.from(cell.timestamp).toNumber())
  }
  return rows
}

/** A family's name is ASCII and holds no colon. */
export function familyOf(cell: HbaseCell): string {
  return cell.column.toString('latin1', 0, cell.column.indexOf(':'))
}

export function sizeOf(row: CellRow): number {
  return row.cells.reduce((sum, cell) => sum + cell.column.length + cell.value.length + 16, row.key.length)
}
