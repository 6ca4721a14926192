import { readable } from '../../gateways/hbase/byte-text'
import type { HbaseCell, NewCell } from '../../gateways/hbase/cell-set'
import { BINARY, CELL_TYPE_NAMES, cellType, STRING, type CellType } from '../../gateways/hbase/cell-types'
import type { ColumnKind } from '../../model/table'
import type { FieldSpec, IndexSpec, ProposedField } from '../../model/target'
import { cellText, excerpt, forEachMember, kindIn } from '../tabular/members'
import { RefusedDocument } from '../tabular/refusals'

export const DEFAULT_FAMILY = 'f'

/** Printable ASCII without a colon or slash, and no leading dot. */
const FAMILY_NAME = /^(?!\.)(?:(?![:/\\])[ -~]){1,127}$/

/** Where a field is stored. */
interface CellAddress {
  field: string
  family: string
  /** `family:qualifier`. */
  name: string
  column: Buffer
  type: CellType
  kind?: ColumnKind
}

function placeOf(index: IndexSpec, field: string, spec?: FieldSpec): CellAddress {
  const name = field.includes(':') ? field : `${index.family ?? DEFAULT_FAMILY}:${field}`
  const kind = spec && kindIn(spec)
  let type = cellType(spec?.options.type ?? '') ?? (kind === 'binary' ? BINARY : STRING)
  // Only a binary column is base64 in a document. The bytes of anything else are those of its text.
  if (type === BINARY && kind !== 'binary') type = { ...BINARY, encode: STRING.encode }
  return { field, family: name.slice(0, name.indexOf(':')), name, column: Buffer.from(name), type, kind }
}

export function familiesFor(index: IndexSpec): string[] {
  const families = new Set(index.fields.map((field) => placeOf(index, field.name).family))
  if (index.open || families.size === 0) families.add(index.family ?? DEFAULT_FAMILY)
  return [...families]
}

/** `refuseFamily` says why a family cannot be written. */
export function proposeCells(index: IndexSpec, refuseFamily: (family: string) => string | undefined): ProposedField[] {
  const taken = new Map<string, string>()
  return index.fields.map((field) => {
    const { name, family, type, kind } = placeOf(index, field.name, field)
    const asked = field.options.type
    const rival = taken.get(name)
    taken.set(name, field.name)
    let conflict = refuseFamily(family)
    if (!FAMILY_NAME.test(family)) conflict = `${excerpt(family)} cannot be the name of a column family.`
    if (rival !== undefined) conflict = `The cell ${name} already holds ${rival}.`
    if (asked && !cellType(asked)) conflict = `A cell's type is one of ${CELL_TYPE_NAMES.join(', ')}, not ${asked}.`
    let lossy: string | undefined
    if (type.name === 'date' && (field.column.scale ?? 0) > 3) lossy = 'Digits finer than a millisecond are dropped.'
    if (type.name === 'float' && kind !== 'float') lossy = 'A float keeps about 7 digits.'
    if (type.name === 'double' && kind === 'decimal') lossy = 'A double keeps about 15 digits.'
    return { path: field.name, type: type.name, traits: [`cell ${name}`], lossy, conflict }
  })
}

/** Turns documents into cells and back. */
export class Layout {
  private readonly byField = new Map<string, CellAddress>()
  private readonly byName = new Map<string, CellAddress>()
  /** A row exists only through its cells, so a document of nulls is stored as this empty one. */
  private readonly placeholder: NewCell
  private readonly placeholderName: string

  constructor(
    private readonly index: IndexSpec,
    private readonly families: readonly string[],
  ) {
    for (const field of index.fields) {
      const place = placeOf(index, field.name, field)
      this.byField.set(field.name, place)
      this.byName.set(place.name, place)
    }
    this.placeholderName = `${familiesFor(index)[0]}:`
    this.placeholder = { column: Buffer.from(this.placeholderName), value: '' }
  }

  /** Throws a `Refusal` for a value that its cell cannot hold. */
  cellsOf(body: string): NewCell[] {
    const cells: NewCell[] = []
    forEachMember(body, (field, json) => {
      const { column, type, kind } = this.byField.get(field) ?? this.unlisted(field)
      const text = cellText(json, kind)
      const value = type.encode(text)
      if (value === undefined)
        throw new RefusedDocument(`${field} holds ${excerpt(text)}, which is not a ${type.name}.`)
      cells.push({ column, value })
    })
    return cells.length > 0 ? cells : [this.placeholder]
  }

  /** The listed fields in their order, null where there is no cell, and then any other cells by name. */
  bodyOf(cells: readonly Pick<HbaseCell, 'column' | 'value'>[]): string {
    const values = new Map<string, string>()
    const others: string[] = []
    for (const { column, value } of cells) {
      const name = readable(column)
      const place = this.byName.get(name)
      // Bytes of another type must never read as the value that was meant.
      if (place) values.set(place.field, place.type.decode(value) ?? `{"bytes":${BINARY.decode(value)}}`)
      else if (name !== this.placeholderName || value.length > 0) {
        others.push(`${JSON.stringify(name)}:${STRING.decode(value)}`)
      }
    }
    const listed = this.index.fields.map(({ name }) => `${JSON.stringify(name)}:${values.get(name) ?? 'null'}`)
    return `{${[...listed, ...others.sort()].join(',')}}`
  }

  storedAs(body: string): string {
    return this.bodyOf(this.cellsOf(body).map(({ column, value }) => ({ column, value: Buffer.from(value) })))
  }

  private unlisted(field: string): CellAddress {
    const place = placeOf(this.index, field)
    if (!this.families.includes(place.family)) {
      throw new RefusedDocument(
        `${field} belongs to the column family ${place.family}, which ${this.index.name} lacks.`,
      )
    }
    return this.byName.get(place.name) ?? place
  }
}
