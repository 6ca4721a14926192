import { finiteNumber, parseInstant, plainNumber, signedInteger, truthOf } from '../../gateways/numerals'
import { shortestFloat } from '../../util/float'
import type { Binding } from './wire'

export type TypeFamily = 'boolean' | 'integer' | 'decimal' | 'floating' | 'text' | 'bytes' | 'instant'

/**
 * A Phoenix column type. Values are handled in their stored form: one text for each value that the column can hold.
 * Phoenix cuts or wraps much that does not fit without a word, so `store` refuses it first.
 */
export interface SqlType {
  /** As in DDL, such as `DECIMAL(12,2)`. */
  name: string
  family: TypeFamily
  binding: Binding
  /** Undefined if the column cannot hold the value, and null if it holds it as NULL. */
  store(text: string): string | null | undefined
  /** The text to bind, where it is not the stored form. */
  bound?(stored: string): string
  /** The expressions to select, where the column alone does not do. */
  select?(column: string): string[]
  /** The stored form of what was selected. */
  read(text: string, more?: string | null): string | null
}

type Maker = (size: number | undefined, scale: number | undefined) => Omit<SqlType, 'name'>

const MAX_DIGITS = 38

const integer =
  (bits: number): Maker =>
  () => ({ family: 'integer', binding: 'long', store: (text) => signedInteger(text, bits), read: (text) => text })

const decimal: Maker = (precision, scale = 0) => ({
  family: 'decimal',
  binding: 'decimal',
  store(text) {
    const plain = plainNumber(text)
    if (plain === undefined) return undefined
    const point = plain.indexOf('.')
    const fraction = point < 0 ? 0 : plain.length - point - 1
    const whole = (point < 0 ? plain.length : point) - /^-?0?/.exec(plain)![0].length
    if (precision !== undefined) {
      return fraction <= scale && whole <= precision - scale ? plain : undefined
    }
    return whole + fraction <= MAX_DIGITS ? plain : undefined
  },
  read: (text) => plainNumber(text) ?? text,
})

const float: Maker = () => ({
  family: 'floating',
  binding: 'double',
  store(text) {
    const value = finiteNumber(text) ?? NaN
    const narrow = Math.fround(value)
    const short = Number.isFinite(narrow) ? shortestFloat(narrow) : NaN
    return short === value || (narrow === value && !Number.isNaN(short)) ? String(short) : undefined
  },
  bound: (stored) => String(Math.fround(Number(stored))),
  read: (text) => String(shortestFloat(Number(text))),
})

const double: Maker = () => ({
  family: 'floating',
  binding: 'double',
  store(text) {
    const value = finiteNumber(text)
    if (value === undefined) return undefined
    const shortest = String(value)
    return shortest === text || plainNumber(shortest) === plainNumber(text) ? shortest : undefined
  },
  read: (text) => text,
})

/** Lengths count UTF-16 units. Phoenix has no empty string. */
const varchar: Maker = (size = Infinity) => ({
  family: 'text',
  binding: 'string',
  store: (text) => (text.length > size ? undefined : text || null),
  read: (text) => text || null,
})

/** ASCII only, and padded with spaces. */
const char: Maker = (size = Infinity) => ({
  family: 'text',
  binding: 'string',
  store: (text) => (text.length > size || /[^\0-\x7f]/.test(text) ? undefined : text.replace(/(?<! ) +$/, '') || null),
  read: (text) => text || null,
})

const bytes =
  (fixed: boolean): Maker =>
  (size = Infinity) => ({
    family: 'bytes',
    binding: 'bytes',
    store(base64) {
      const length = Buffer.byteLength(base64, 'base64')
      return length === 0 ? null : (fixed ? length === size : length <= size) ? base64 : undefined
    },
    read: (text) => text || null,
  })

const DURATION = /^(-?)(\d{2,3}):(\d\d):(\d\d(?:\.\d{1,9})?)$/

/** MySQL's TIME runs from -838 to 838 hours. It is stored as that long after the start of 1970. */
function parseDuration(text: string): ReturnType<typeof parseInstant> {
  const [, minus, hours, minutes, seconds] = DURATION.exec(text) ?? []
  if (seconds === undefined) return undefined
  const micros = (minus ? -1 : 1) * Math.round(((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1e6)
  const ms = Math.floor(micros / 1000)
  return { ms, nanos: (micros - ms * 1000) * 1000 }
}

/** Most values of a load: in UTC, to the millisecond, and on a day that every month has. They need no arithmetic. */
const PLAIN_INSTANT =
  /^((?:19|20)\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]))T((?:[01]\d|2[0-3])(?::[0-5]\d){2})(\.\d{3})?Z?$/

const withNanos = (label: string, nanos: number): string => (nanos ? label + String(nanos).padStart(6, '0') : label)

/**
 * Stored as `YYYY-MM-DD HH:MM:SS.fff[ffffff]` in UTC. They travel as text both ways: as dates they would be moved by
 * the Query Server's time zone, and cut to days or milliseconds.
 */
const instant =
  (fine: boolean): Maker =>
  () => ({
    family: 'instant',
    binding: 'string',
    store(text) {
      const plain = PLAIN_INSTANT.exec(text)
      if (plain) return `${plain[1]} ${plain[2]}${plain[3] ?? '.000'}`
      const time = parseInstant(text) ?? parseDuration(text)
      if (!time || (time.nanos > 0 && !fine)) return undefined
      const iso = new Date(time.ms).toISOString()
      // Phoenix keeps the Julian calendar until 1582, and has no year 0.
      const skipped = iso.length !== 24 || iso < '0001' || (iso > '1582-10-05' && iso < '1582-10-15')
      return skipped ? undefined : withNanos(`${iso.slice(0, 10)} ${iso.slice(11, 23)}`, time.nanos)
    },
    select: (column) => [
      `TO_CHAR(${column}, 'yyyy-MM-dd HH:mm:ss.SSS')`,
      ...(fine ? [`CAST(${column} AS DECIMAL)`] : []),
    ],
    read(label, ms) {
      const fraction = Number((plainNumber(ms ?? '0')!.split('.')[1] ?? '').padEnd(6, '0'))
      return withNanos(label, fraction > 0 && ms!.startsWith('-') ? 1e6 - fraction : fraction)
    },
  })

const boolean: Maker = () => ({
  family: 'boolean',
  binding: 'boolean',
  store: (text) => truthOf(text)?.toString(),
  read: (text) => text,
})

const unsigned =
  (make: Maker): Maker =>
  (size, scale) => {
    const type = make(size, scale)
    const negative = (stored: string): boolean => (type.family === 'instant' ? stored < '1970' : stored[0] === '-')
    return {
      ...type,
      store(text) {
        const stored = type.store(text)
        return stored && negative(stored) ? undefined : stored
      },
    }
  }

/** Each type's name, its code in SYSTEM.CATALOG, and whether it takes a size. */
const TYPES: [name: string, code: number, make: Maker, sized?: true][] = [
  ['BOOLEAN', 16, boolean],
  ['TINYINT', -6, integer(8)],
  ['SMALLINT', 5, integer(16)],
  ['INTEGER', 4, integer(32)],
  ['BIGINT', -5, integer(64)],
  ['UNSIGNED_TINYINT', 11, unsigned(integer(8))],
  ['UNSIGNED_SMALLINT', 13, unsigned(integer(16))],
  ['UNSIGNED_INT', 9, unsigned(integer(32))],
  ['UNSIGNED_LONG', 10, unsigned(integer(64))],
  ['FLOAT', 6, float],
  ['DOUBLE', 8, double],
  ['UNSIGNED_FLOAT', 14, unsigned(float)],
  ['UNSIGNED_DOUBLE', 15, unsigned(double)],
  ['DECIMAL', 3, decimal, true],
  ['VARCHAR', 12, varchar, true],
  ['CHAR', 1, char, true],
  ['VARBINARY', -3, bytes(false), true],
  ['BINARY', -2, bytes(true), true],
  ['DATE', 91, instant(false)],
  ['TIME', 92, instant(false)],
  ['TIMESTAMP', 93, instant(true)],
  ['UNSIGNED_TIME', 18, unsigned(instant(false))],
  ['UNSIGNED_DATE', 19, unsigned(instant(false))],
  ['UNSIGNED_TIMESTAMP', 20, unsigned(instant(true))],
]

/** The type that DDL such as `decimal(12, 2)` names, if Millrace can write it. */
export function sqlType(ddl: string): SqlType | undefined {
  const name = ddl.toUpperCase().replaceAll(' ', '')
  const [, base, size, scale] = /^([A-Z_]+)(?:\(([1-9]\d{0,8})(?:,(\d{1,2}))?\))?$/.exec(name) ?? []
  const [, , make, sized] = TYPES.find((type) => type[0] === base) ?? []
  if (!make || (size ? !sized : base === 'CHAR' || base === 'BINARY')) return undefined
  if (base === 'DECIMAL' ? Number(size) > MAX_DIGITS || Number(scale) > Number(size) : scale) return undefined
  return { name, ...make(size ? Number(size) : undefined, scale ? Number(scale) : undefined) }
}

/** The DDL of a type as SYSTEM.CATALOG describes it. */
export function ddlOf(code: number, size: string | null, scale: string | null): string {
  const [name = `type ${code}`, , , sized] = TYPES.find((type) => type[1] === code) ?? []
  return sized && size ? `${name}(${size}${scale ? `,${scale}` : ''})` : name
}
