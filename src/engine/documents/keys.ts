import type { Column, Key, Row, Value } from '../model/table'

export const DEFAULT_SEPARATOR = '_'

const INTEGER = /^(0|-?[1-9]\d*)$/
const DATE_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$/
const SHAPES: Partial<Record<Column['kind'], RegExp>> = {
  decimal: /^-?\d+(\.\d+)?$/,
  date: /^\d{4}-\d\d-\d\d$/,
  datetime: DATE_TIME,
  timestamp: DATE_TIME,
  time: /^-?\d{2,3}:\d\d:\d\d(\.\d+)?$/,
}

/** The canonical value that has exactly this text; undefined if the column can hold none. */
export function parseCell(column: Column, text: string): Value | undefined {
  switch (column.kind) {
    case 'integer':
    case 'year':
    case 'bit':
      if (!INTEGER.test(text)) return undefined
      return Number.isSafeInteger(Number(text)) ? Number(text) : text
    case 'float':
    case 'double':
      return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : undefined
    case 'binary':
    case 'geometry':
      return Buffer.from(text, 'base64').toString('base64') === text ? text : undefined
    default:
      return SHAPES[column.kind]?.test(text) === false ? undefined : text
  }
}

export function parseCells(columns: readonly Column[], texts: readonly string[]): Key | undefined {
  if (texts.length !== columns.length) return undefined
  const key = texts.map((text, at) => parseCell(columns[at]!, text))
  return key.includes(undefined) ? undefined : (key as Key)
}

/** Some columns of a row as one text, and back. Distinct values never give the same text. */
export class KeyText {
  private readonly columns: Column[]
  private readonly escape: string
  /** Escaping the separator's first character is enough: it then appears bare only where a separator starts. */
  private readonly lead: string

  constructor(
    private readonly all: readonly Column[],
    readonly places: readonly number[],
    private readonly separator: string = DEFAULT_SEPARATOR,
  ) {
    this.columns = places.map((at) => all[at]!)
    this.lead = [...separator][0]!
    this.escape = this.lead === '\\' ? '%' : '\\'
  }

  /** The cells must not be null. */
  of(row: Row): string {
    const { places } = this
    if (places.length === 1) return `${row[places[0]!]}`
    let text = this.escaped(`${row[places[0]!]}`)
    for (let at = 1; at < places.length; at++) text += this.separator + this.escaped(`${row[places[at]!]}`)
    return text
  }

  /** Undefined unless `of` gives exactly this text for some key. */
  parse(text: string): Key | undefined {
    if (this.places.length === 1) return parseCells(this.columns, [text])
    const parts = ['']
    for (let at = 0; at < text.length; at++) {
      if (text.startsWith(this.separator, at)) {
        parts.push('')
        at += this.separator.length - 1
      } else {
        parts[parts.length - 1] += text.charAt(text[at] === this.escape ? ++at : at)
      }
    }
    const key = parseCells(this.columns, parts)
    return key && this.of(this.rowOf(key)) === text ? key : undefined
  }

  rowOf(key: Key): Row {
    return sparseRow(this.all.length, this.places, key)
  }

  private escaped(text: string): string {
    const { escape, lead } = this
    if (!text.includes(lead) && !text.includes(escape)) return text
    return text.replaceAll(escape, escape + escape).replaceAll(lead, () => escape + lead)
  }
}

/** A row of which only some cells are known. */
export function sparseRow(width: number, places: readonly number[], values: Row): Row {
  const row = new Array<Value | undefined>(width).fill(undefined)
  places.forEach((place, at) => (row[place] = values[at]))
  return row
}

export function cellsOf(row: Row, places: readonly number[]): Row {
  return places.map((at) => row[at])
}

/** Whether every value is known and none is NULL, so that the values can match a row. */
export function isWholeKey(values: Row): values is Key {
  return values.every((value) => value !== null && value !== undefined)
}
