import pMap from 'p-map'
import type { Spread } from '../../../model/spread'
import type { ColumnKind, Key } from '../../../model/table'
import { literal, project } from './cells'
import type { SqlTable } from './columns'
import { alongKey, keyColumns, whereClause } from './keys'
import type { Pool } from './pool'
import { quoteName, quoteTable } from './quote'
import { keyAhead, splitTable, TRUSTED_ESTIMATE } from './split'

const QUERIES_AT_ONCE = 4
/** Each round looks more closely at the stretches that hold keys. */
const MOST_ROUNDS = 8
const LEADING_CHARACTERS = 48

/** Puts a column's values on a number line, roughly in the server's order. */
interface Scale {
  place(value: string): bigint
  valueAt(place: bigint): string
}

const hexOf = (place: bigint): string => place.toString(16).padStart(2 * LEADING_CHARACTERS, '0')
const placeOfBytes = (bytes: Buffer): bigint =>
  BigInt(`0x${Buffer.concat([bytes], LEADING_CHARACTERS).toString('hex')}`)

const NUMBERS: Scale = { place: (value) => BigInt(value.split('.')[0]!), valueAt: String }
const TIMES: Scale = {
  place: (value) => BigInt(Date.parse(`${value.slice(0, 10)}T${value.slice(11, 19) || '00:00:00'}Z`) || 0),
  valueAt: (place) => new Date(Number(place)).toISOString().slice(0, 19).replace('T', ' '),
}
const SCALES: Partial<Record<ColumnKind, Scale>> = {
  integer: NUMBERS,
  decimal: NUMBERS,
  date: TIMES,
  datetime: TIMES,
  timestamp: TIMES,
  binary: {
    place: (value) => placeOfBytes(Buffer.from(value, 'base64')),
    valueAt: (place) => Buffer.from(hexOf(place), 'hex').toString('base64'),
  },
  // Only ASCII can be compared with a column of any character set.
  text: {
    place: (value) => placeOfBytes(Buffer.from(value.toLowerCase().replace(/[^ -~]/g, '~'))),
    valueAt: (place) =>
      Buffer.from(hexOf(place), 'hex')
        .toString('latin1')
        .replace(/[^ -~].*/s, ''),
  },
}

/** Finds keys by guessing values of the key's first column. Each guess costs the server one step into the index. */
async function guessKeys(pool: Pool, table: SqlTable, parts: number): Promise<Key[]> {
  const columns = keyColumns(table)
  const scale = SCALES[columns[0]!.kind]
  if (!scale || table.keyIndex?.unordered) return []
  const lead = quoteName(columns[0]!.name)
  const { list, finish } = project(columns)
  const firstKey = async (order: string, from?: bigint): Promise<Key | undefined> => {
    const where = whereClause(from === undefined ? [] : [`${lead} >= ${literal(columns[0]!, scale.valueAt(from))}`])
    const sql = `SELECT ${list} FROM ${alongKey(table)}${where} ORDER BY ${lead} ${order} LIMIT 1`
    return finish(await pool.query(sql))[0] as Key | undefined
  }
  const placeOf = (key: Key): bigint => scale.place(String(key[0]))
  const [least, most] = await Promise.all([firstKey('ASC'), firstKey('DESC')])
  if (!least || !most) return []

  const found = new Map<string, Key>()
  let stretches = [{ from: placeOf(least), to: placeOf(most) + 1n }]
  for (let round = 0; round < MOST_ROUNDS && stretches.length > 0 && found.size < parts * 0.75; round++) {
    const pieces = Math.max(2, Math.ceil(parts / stretches.length))
    const guesses = stretches.flatMap(({ from, to }) => {
      const edge = (at: number): bigint => from + ((to - from) * BigInt(at)) / BigInt(pieces)
      return Array.from({ length: pieces }, (_, at) => ({ from: edge(at), to: edge(at + 1) }))
    })
    const keys = await pMap(guesses, ({ from }) => firstKey('ASC', from), { concurrency: QUERIES_AT_ONCE })
    for (const key of keys) if (key) found.set(JSON.stringify(key), key)
    stretches = guesses.filter(({ from, to }, at) => keys[at] && placeOf(keys[at]) < to && to - from > 1n)
  }
  found.delete(JSON.stringify(least))
  const keys = [...found.values()].sort((one, other) => Number(placeOf(one) - placeOf(other)))
  const wanted = Math.min(parts - 1, keys.length)
  return Array.from({ length: wanted }, (_, at) => keys[Math.floor((at * keys.length) / wanted)]!)
}

async function rowsOf(pool: Pool, table: SqlTable): Promise<number> {
  if (table.rows > TRUSTED_ESTIMATE) return table.rows
  const first = `SELECT 1 FROM ${quoteTable(table)} LIMIT ${TRUSTED_ESTIMATE + 1}`
  return Number((await pool.query(`SELECT COUNT(*) FROM (${first}) AS first_rows`))[0]![0])
}

/** Up to `parts` ranges of `width` rows each. What it costs the server does not grow with the table. */
export async function spreadOver(pool: Pool, table: SqlTable, parts: number, width: number): Promise<Spread> {
  const rows = await rowsOf(pool, table)
  if (rows <= Math.min(2 * parts * width, TRUSTED_ESTIMATE)) return { ranges: [{}], rows }
  const guessed = rows > TRUSTED_ESTIMATE ? await guessKeys(pool, table, parts) : []
  // Stepping through the index is exact, but only the start of a large table is cheap to reach that way.
  const near = { ...table, rows: Math.min(rows, TRUSTED_ESTIMATE + 1) }
  const starts = guessed.length >= parts / 4 ? guessed : await splitTable(pool, near, parts)
  const ranges = await pMap(
    [undefined, ...starts],
    async (after) => ({
      after,
      upTo: await keyAhead(pool, table, { after }, width),
    }),
    { concurrency: QUERIES_AT_ONCE },
  )
  return { ranges, rows, partial: true }
}
