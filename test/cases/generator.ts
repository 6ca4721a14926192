import type { Arbitrary } from 'fast-check'
import * as fc from 'fast-check'

export type Product = 'mariadb' | 'mysql8' | 'mysql57'

/** A value as SQL, and the JSON that its field must hold. Nothing here comes from the engine's converter. */
export interface Sample {
  sql: string
  json: string
}

export interface ColumnType {
  sql: string
  values: Arbitrary<Sample>
  /** It cannot be a key, or only by a prefix. */
  key?: 'never' | 'prefix'
}

const pad = (n: number | bigint, width = 2): string => String(n).padStart(width, '0')
const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex')
const number = (value: number | bigint | string): Sample => ({ sql: String(value), json: String(value) })
const textSql = (value: string): string => `CONVERT(X'${hex(Buffer.from(value))}' USING utf8mb4)`
const text = (value: string): Sample => ({ sql: textSql(value), json: JSON.stringify(value) })
const quoted = (value: string): string => `'${value.replaceAll('\\', '\\\\').replaceAll("'", "''")}'`
const between = (min: number, max: number): Arbitrary<number> => fc.integer({ min, max })
const digits = (count: number): Arbitrary<string> =>
  fc.bigInt(0n, 10n ** BigInt(count) - 1n).map((n) => pad(n, count).slice(0, count))
const one = (type: ColumnType): Arbitrary<ColumnType> => fc.constant(type)

const integers = [8, 16, 24, 32, 64].flatMap((bits, i) =>
  ['', ' UNSIGNED', ' ZEROFILL'].map((sign) => {
    const min = sign ? 0n : -(2n ** BigInt(bits - 1))
    const sql = `${['TINY', 'SMALL', 'MEDIUM', '', 'BIG'][i]}INT${sign}`
    return one({ sql, values: fc.bigInt(min, min + 2n ** BigInt(bits) - 1n).map(number) })
  }),
)

const decimal = fc
  .tuple(between(1, 35), between(0, 30), fc.boolean(), fc.boolean())
  .map(([whole, scale, zerofill, bare]) => {
    const wholeDigits = bare && scale ? 0 : whole
    const values = fc.tuple(digits(wholeDigits), digits(scale), fc.boolean()).map(([before, after, negative]) => {
      const size = `${BigInt(before)}${scale ? `.${after}` : ''}`
      return number(negative && !zerofill && /[1-9]/.test(size) ? `-${size}` : size)
    })
    return { sql: `DECIMAL(${wholeDigits + scale},${scale})${zerofill ? ' ZEROFILL' : ''}`, values }
  })

/** Tries every length, which is slow and plainly right. */
function shortest(float: number): number {
  const lengths = [1, 2, 3, 4, 5, 6, 7, 8, 9]
  return lengths.map((length) => Number(float.toPrecision(length))).find((short) => Math.fround(short) === float)!
}

const finite = { noNaN: true, noDefaultInfinity: true }
const real = (stored: number, shown = stored): Sample => ({ sql: (stored + 0).toExponential(), json: String(shown) })
const reals = [
  one({ sql: 'FLOAT', values: fc.float(finite).map((value) => real(value, shortest(value))) }),
  one({ sql: 'DOUBLE', values: fc.double(finite).map((value) => real(value)) }),
  one({ sql: 'FLOAT(7,2)', values: between(-99999, 99999).map((cents) => number(cents / 100)) }),
]

const bits = between(1, 64).map((width) => ({
  sql: `BIT(${width})`,
  values: fc
    .bigInt(0n, 2n ** BigInt(width) - 1n)
    .map((n) => ({ sql: `b'${n.toString(2)}'`, json: String(width > 1 ? n : n > 0) })),
}))

const fraction = (scale: number): Arbitrary<string> => digits(scale).map((after) => (scale ? `.${after}` : ''))
const moments = (min: string, max: string, scale: number, zone = ''): Arbitrary<Sample> =>
  fc
    .tuple(fc.date({ min: new Date(min), max: new Date(max), noInvalidDate: true }), fraction(scale))
    .map(([date, after]) => {
      const iso = date.toISOString().slice(0, 19) + after
      return { sql: `'${iso.replace('T', ' ')}'`, json: `"${iso}${zone}"` }
    })
const temporals = [
  one({ sql: 'YEAR', values: fc.oneof(between(1901, 2155), fc.constant(0)).map(number) }),
  one({ sql: 'DATE', values: moments('0001-01-01', '9999-12-31', 0).map(({ json }) => text(json.slice(1, 11))) }),
  between(0, 6).map((scale) => ({ sql: `DATETIME(${scale})`, values: moments('0001-01-01', '9999-12-31', scale) })),
  between(0, 6).map((scale) => ({
    sql: `TIMESTAMP(${scale})`,
    values: moments('1970-01-02', '2038-01-19', scale, 'Z'),
  })),
  between(0, 6).map((scale) => ({
    sql: `TIME(${scale})`,
    values: fc
      .tuple(fc.boolean(), between(0, 837), between(0, 59), between(0, 59), fraction(scale))
      .map(([negative, h, m, s, after]) => {
        const size = `${pad(h)}:${pad(m)}:${pad(s)}${after}`
        return text(negative && /[1-9]/.test(size) ? `-${size}` : size)
      }),
  })),
]

const PLAIN = 'aZ09 _"\'%,\n\t'
const WIDE = `${PLAIN}\\\0é€中\ufeff`
/** Characters that each charset holds. */
const ALPHABETS: Record<string, string> = {
  utf8mb4: `${WIDE}🌲`,
  utf8mb3: WIDE,
  ucs2: WIDE,
  utf16: `${WIDE}🌲`,
  utf16le: `${WIDE}🌲`,
  utf32: `${WIDE}🌲`,
  ascii: `${PLAIN}\\`,
  latin1: `${PLAIN}€é™ÿ\u0081`,
  latin2: `${PLAIN}łőž`,
  cp1251: `${PLAIN}Жяё`,
  koi8r: `${PLAIN}Жя`,
  greek: `${PLAIN}Ωλ`,
  hebrew: `${PLAIN}אש`,
  tis620: `${PLAIN}กข`,
  swe7: 'aZ09 äÅé',
  gbk: `${PLAIN}中文乗`,
  gb2312: `${PLAIN}中文`,
  big5: `${PLAIN}中許功`,
  euckr: `${PLAIN}한글`,
  sjis: `${PLAIN}表ｱあ`,
  cp932: `${PLAIN}表ｱ①`,
  ujis: `${PLAIN}あｱ丂`,
  eucjpms: `${PLAIN}あｱ丂`,
  gb18030: `${PLAIN}中ÿ🌲`,
}

const strings = (alphabet: string, maxLength: number): Arbitrary<string> =>
  fc.string({ unit: fc.constantFrom(...alphabet), maxLength, size: 'max' })

function texts(charset: string): Arbitrary<ColumnType> {
  return fc
    .constantFrom('CHAR(12)', 'CHAR(100)', 'VARCHAR(12)', 'VARCHAR(300)', 'TINYTEXT', 'TEXT', 'LONGTEXT')
    .map((type) => ({
      sql: `${type} CHARSET ${charset}`,
      key: type.endsWith('TEXT') ? 'prefix' : undefined,
      values: strings(ALPHABETS[charset]!, 12).map((value) => ({
        sql: textSql(value),
        json: JSON.stringify(type.startsWith('CHAR') ? value.replace(/ +$/, '') : value),
      })),
    }))
}

const binaries = ['BINARY(6)', 'VARBINARY(300)', 'TINYBLOB', 'MEDIUMBLOB'].map((sql) =>
  one({
    sql,
    key: sql.endsWith('BLOB') ? 'prefix' : undefined,
    values: fc.array(fc.constantFrom(0, 32, 92, 39, 128, 255), { maxLength: 6 }).map((bytes) => ({
      sql: `X'${hex(Buffer.from(bytes))}'`,
      json: `"${Buffer.concat([Buffer.from(bytes)], sql === 'BINARY(6)' ? 6 : undefined).toString('base64')}"`,
    })),
  }),
)

const labels = (count: number, odd: string[]): string[] => [
  ...odd,
  ...Array.from({ length: count }, (_, i) => `l${count - i}`),
]
const enums = [3, 300].map((count) => {
  const all = labels(count, ['z', "it's", 'a\\b', 'x, (y)', '2', 'é\n.'])
  const values = between(1, all.length).map((n) => ({ sql: String(n), json: JSON.stringify(all[n - 1]) }))
  return one({ sql: `ENUM(${all.map(quoted).join()})`, values })
})
const sets = [2, 20, 61].map((count) => {
  const all = labels(count, ['z', "it's", 'é'])
  const values = fc.subarray(all).map((chosen) => ({ sql: quoted(chosen.join()), json: JSON.stringify(chosen) }))
  return one({ sql: `SET(${all.map(quoted).join()})`, values })
})

/** JSON text whose numbers every server prints as they are written. */
const { value: jsonValues } = fc.letrec<{ value: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('null', 'true', 'false', '-0.125', '1.5e300', '1e-20', '0.00001', `"${'long'.repeat(17000)}"`),
    fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n), between(-70000, 70000)).map(String),
    strings(`${WIDE}🌲\x1f\x7f`, 8).map((value) => JSON.stringify(value)),
    fc.array(tie('value'), { maxLength: 4 }).map((items) => `[${items.join()}]`),
    fc
      .uniqueArray(fc.tuple(fc.constantFrom('b', 'a', '10', '9', 'long key', 'é"'), tie('value')), {
        selector: ([key]) => key,
      })
      .map((members) => `{${members.map(([key, value]) => `${JSON.stringify(key)}:${value}`).join()}}`),
  ),
}))
const json = one({
  sql: 'JSON',
  key: 'never',
  values: jsonValues.map((value) => ({ sql: textSql(value), json: value })),
})

const geometry = one({
  sql: 'GEOMETRY',
  key: 'never',
  values: fc.array(fc.tuple(between(-90, 90), between(-90, 90)), { minLength: 1, maxLength: 3 }).map((points) => {
    const [type, coordinates] = points.length > 1 ? ['LineString', points] : ['Point', points[0]]
    return {
      sql: `ST_GeomFromText('${type}(${points.map((point) => point.join(' ')).join()})')`,
      json: JSON.stringify({ type, coordinates }),
    }
  }),
})

const INET6 = [
  '::',
  '::1',
  '1::',
  '::ffff:1.2.3.4',
  '::1.2.3.4',
  '1::3:4:5:6:7:8',
  '1:0:0:4::8',
  '1::4:5:0:0:8',
  'fe80::abc',
]
const MARIADB_ONLY = [
  one({ sql: 'INET4', values: fc.ipV4().map(text) }),
  one({ sql: 'INET6', values: fc.constantFrom(...INET6).map(text) }),
  one({
    sql: 'UUID',
    values: fc.oneof(fc.uuid({ version: [1, 4] }), fc.constant('00000000-0000-0000-0000-000000000000')).map(text),
  }),
  ...['TEXT', 'VARCHAR(255)'].map((type) =>
    one({ sql: `${type} COMPRESSED`, key: 'never', values: strings('ab🌲', 200).map(text) }),
  ),
]

/** One entry for each family of types. */
export function columnTypes(product: Product): Arbitrary<ColumnType>[] {
  const charsets = Object.keys(ALPHABETS).filter((charset) => product !== 'mariadb' || charset !== 'gb18030')
  return [
    ...integers,
    ...[decimal, decimal, decimal, bits, bits],
    ...reals,
    ...temporals,
    ...temporals.slice(2),
    ...charsets.map(texts),
    ...binaries,
    ...enums,
    ...sets,
    ...[json, geometry],
    ...(product === 'mariadb' ? MARIADB_ONLY : []),
  ]
}
