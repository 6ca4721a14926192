import { MillraceError } from '../../errors'
import { nameBytes, nameText } from '../../gateways/hbase/byte-text'
import { familyOf, type CellRow } from '../../gateways/hbase/cell-set'
import { CELL_TYPE_NAMES, cellJson, cellType, STRING, type CellType } from '../../gateways/hbase/cell-types'
import type { Column, Row, TableSchema } from '../../model/table'
import type { Rule } from '../../model/task'

/** The `sqlType` of a family: all its cells are copied, or only those that are its members. */
const WHOLE = 'column family'
const PART = 'some columns of a family'
/** The field of the empty qualifier, since a field needs a name. */
const UNNAMED = '_'

const split = (name: string): [family: string, qualifier?: string] => {
  const colon = name.indexOf(':')
  return colon < 0 ? [name] : [name.slice(0, colon), name.slice(colon + 1) || UNNAMED]
}

/** The row key, and one object for each selected family. Families must exist; their columns need not, yet. */
export function columnsOf(table: string, families: readonly string[], cells: Rule['cells'] = {}): Column[] {
  const entries = cells.select?.split(',').map((entry) => entry.trim()) ?? families
  const selected = entries.filter(Boolean).map(split)
  const types = new Map(Object.entries(cells.types ?? {}).map(([name, type]) => [split(name).join(':'), type]))
  if (selected.length === 0) throw new MillraceError('query-failed', `cells.select names no family of ${table}.`)
  for (const [family] of [...selected, ...[...types.keys()].map(split)]) {
    if (families.includes(family)) continue
    throw new MillraceError('table-missing', `${table} has no column family ${family}.`, {
      remedy: `Choose among ${families.join(', ')}, or add the family to the table.`,
    })
  }
  for (const [name, type] of types) {
    if (name.includes(':') && cellType(type)) continue
    throw new MillraceError('query-failed', `cells.types cannot read ${name} as ${type}.`, {
      remedy: `Name a cell as family:qualifier, with one of the types ${CELL_TYPE_NAMES.join(', ')}.`,
    })
  }

  const objects = families.flatMap((family): Column[] => {
    const own = selected.filter(([name]) => name === family).map(([, qualifier]) => qualifier)
    if (own.length === 0) return []
    const whole = own.includes(undefined)
    const typed = whole ? [...types.keys()].map(split).map(([name, cell]) => (name === family ? cell : undefined)) : []
    const qualifiers = [...new Set([...own, ...typed])].filter((qualifier) => qualifier !== undefined).sort()
    const members = qualifiers.map((name): Column => {
      const type = cellType(types.get(`${family}:${name}`) ?? STRING.name)!
      return { name, sqlType: type.name, nullable: true, ...type.column }
    })
    return [{ name: family, kind: 'object', sqlType: whole ? WHOLE : PART, nullable: true, members }]
  })
  let name = 'row_key'
  while (families.includes(name)) name += '_'
  return [{ name, kind: 'text', sqlType: 'row key', nullable: false }, ...objects]
}

interface Family {
  /** Its place in a row. */
  at: number
  whole: boolean
  types: Map<string, CellType>
}

/** Turns the cells of one table into rows. */
export class CellDecoder {
  /** What to ask a scanner for. */
  readonly columns: Buffer[] = []
  private readonly families = new Map<string, Family>()
  private readonly width: number

  constructor(table: TableSchema) {
    this.width = table.columns.length
    table.columns.forEach(({ name, kind, sqlType, members = [] }, at) => {
      if (kind !== 'object') return
      const whole = sqlType === WHOLE
      const types = new Map(members.map((member) => [member.name, cellType(member.sqlType) ?? STRING]))
      this.families.set(name, { at, whole, types })
      const qualifiers = [...types.keys(), ...(types.has(UNNAMED) ? [''] : [])]
      const cells = qualifiers.map((qualifier) => Buffer.concat([Buffer.from(`${name}:`), nameBytes(qualifier)]))
      this.columns.push(...(whole ? [Buffer.from(name)] : cells))
    })
  }

  /** Undefined if the row has none of the selected cells. */
  rowOf({ key, cells }: CellRow): Row | undefined {
    const objects = new Array<string | null>(this.width).fill(null)
    let found = false
    for (const cell of cells) {
      const name = familyOf(cell)
      const family = this.families.get(name)
      const qualifier = nameText(cell.column.subarray(name.length + 1)) || UNNAMED
      const type = family?.types.get(qualifier) ?? (family?.whole ? STRING : undefined)
      if (!family || !type) continue
      const before = objects[family.at]
      objects[family.at] = `${before ? `${before},` : '{'}${JSON.stringify(qualifier)}:${cellJson(type, cell.value)}`
      found = true
    }
    return found ? objects.map((members, at) => (at === 0 ? nameText(key) : members && `${members}}`)) : undefined
  }
}
