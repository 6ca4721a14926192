import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { columnTypes, type ColumnType, type Sample } from '../../cases/generator'
import type { SearchServer, SqlServer } from '../../rig'
import { openSite } from '../documents/site'

const FIRST_SEED = Number(process.env.SEED ?? 1)
const SEEDS = Number(process.env.SEEDS ?? 1)
const ROWS = 12
/** The rows whose values are searched for. */
const SOUGHT = 3

const text = (value: string): Sample => ({ sql: `'${value}'`, json: JSON.stringify(value) })
const WORDS = ['n/a', 'Door', 'PENELOPE', 'mary', 'back', 'Café', 'a@b.example', 'SKU-12', '42']
const prose = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 4 }).map((words) => text(words.join(' ')))
const near = (base: bigint, tail = '') =>
  fc.bigInt(-2n, 2n).chain((step) => fc.constantFrom(`${base + step}${tail}`, `-${base + step}${tail}`))
/** The generator's values are far apart. These are neighbours, which only an exact mapping tells apart. */
const CLOSE: ColumnType[] = [
  ...['VARCHAR(45)', 'VARCHAR(255)', 'TEXT'].map((sql) => ({ sql, values: prose })),
  ...(
    [
      ['DECIMAL(20,0)', near(1234567890123456789n)],
      ['DECIMAL(30,0)', near(10n ** 25n)],
      ['DECIMAL(30,4)', near(10n ** 20n, '.5000')],
      ['DECIMAL(12,2)', near(16777216n, '.01')],
      ['BIGINT', near(2n ** 53n)],
    ] as const
  ).map(([sql, values]) => ({ sql, values: values.map((value) => ({ sql: value, json: value })) })),
  {
    sql: 'TIME',
    values: fc.constantFrom('-100:00:00', '-20:00:00', '-02:00:00', '00:00:00', '20:00:00', '100:00:00').map(text),
  },
]

/** A number or a TIME as a whole number of its smallest unit. Values of one column have one scale. */
const magnitude = (value: string): bigint => BigInt(value.replace(/[:.]/g, ''))

interface Question {
  query: object
  /** The row whose own value it was made from, so that finding that row is right. */
  row: number
  /** All the rows that it must find, and no others. */
  exactly?: number[]
}

interface Mapped {
  type: string
  normalizer?: string
  fields?: { keyword?: object }
}

/** What people ask of a field. Where the mapping has no exact type for it, the exact question goes to the sub-field. */
function questionsOf(name: string, sql: string, values: string[], row: number, mapped: Mapped): Question[] {
  const numeric = /INT|DECIMAL|YEAR|BIT|FLOAT|DOUBLE/.test(sql.split('(')[0]!) && !/true|false/.test(values[row]!)
  const items = values.map((json) => (numeric ? [json] : [JSON.parse(json) as string | string[]].flat().map(String)))
  const [value] = items[row]!
  if (value === undefined) return []
  const where = (test: (other: string) => boolean): number[] => items.flatMap((own, at) => (own.some(test) ? at : []))
  const equal = where((other) => other === value)
  const ask = (query: object, exactly?: number[]): Question => ({ query, row, exactly })
  const on = (field: string, kind: string, argument: unknown): object => ({ [kind]: { [field]: argument } })
  const keyword = `${name}.keyword`
  const questions = [ask({ exists: { field: name } }), ask(on(name, 'match', value)), ask(on(keyword, 'term', value))]

  if (numeric || /^TIME(\(|$)/.test(sql)) {
    const floating = /FLOAT|DOUBLE/.test(sql)
    const size = (text: string): number | bigint => (floating ? Number(text) : magnitude(text))
    const ordered = mapped.normalizer ?? (mapped.type !== 'keyword' && !mapped.fields)
    const above = ordered ? where((other) => size(other) >= size(value)) : undefined
    questions.push(ask(on(name, 'range', { gte: value }), above), ask(on(name, 'range', { lte: value })))
    questions.push(ask(on(name, 'term', value), ordered || mapped.type === 'keyword' ? equal : undefined))
    if (!ordered && mapped.fields) questions.push(ask(on(keyword, 'term', value), equal))
  } else if (/^(DATE|TIMESTAMP|BIT)/.test(sql)) {
    questions.push(ask(on(name, 'term', value)))
    if (!sql.startsWith('BIT')) questions.push(ask(on(name, 'range', { gte: value, lte: value })))
  } else {
    questions.push(ask(on(keyword, 'term', value), equal), ask(on(keyword, 'prefix', [...value][0] ?? '')))
    questions.push(ask(on(keyword, 'range', { gte: value })))
    if (/BINARY|BLOB/.test(sql)) return [...questions, ask(on(name, 'term', value), equal)]
    const word = value.split(' ').at(-1)!
    questions.push(ask(on(name, 'match', word.toUpperCase())), ask(on(name, 'term', word.toLowerCase())))
    questions.push(ask(on(name, 'match_phrase', value)), ask({ simple_query_string: { query: word, lenient: true } }))
  }
  return questions
}

/** The ids that each query finds; none where the server refuses it. */
async function answers(search: SearchServer, index: string, questions: readonly Question[]): Promise<number[][]> {
  type Reply = { responses: { hits?: { hits: { _id: string }[] } }[] }
  const lines = questions.map(({ query }) => `{}\n${JSON.stringify({ query, size: 2000, _source: false })}\n`)
  const { responses } = await search.request<Reply>(
    'POST',
    `${index}/_msearch?max_concurrent_searches=2`,
    lines.join(''),
  )
  return responses.map(({ hits }) => [...new Set(hits?.hits.map(({ _id }) => parseInt(_id)))].sort((a, b) => a - b))
}

export function declareDifferential(sql: SqlServer, search: SearchServer): void {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    it(`finds every row that the server's own guesses find, and exactly (seed ${seed})`, async () => {
      const drawn = (await fc.sample(fc.tuple(...columnTypes('mariadb')), { seed, numRuns: 1 }))[0]!
      // One character set is as good as another here.
      const types = [
        ...drawn.filter(
          (type) => !/^JSON|^GEOMETRY|CHARSET (?!utf8mb4|latin1)/.test(type.sql.replace(/^\S+ (?=CHARSET)/, '')),
        ),
        ...CLOSE,
      ]
      const rows = await fc.sample(fc.tuple(...types.map(({ values }) => values)), { seed, numRuns: ROWS })
      const { db, run, replicate } = await openSite(
        sql,
        search,
        `SET time_zone = '+00:00'; CREATE TABLE t (id INT PRIMARY KEY, ${types.map((type, at) => `c${at} ${type.sql} NULL`).join()})`,
      )
      // The index is created before there is any row to look at.
      const replication = replicate({ tables: [{ from: `${db}.t`, to: db, exclude: ['id'] }] })
      await replication.start()
      await run(
        `INSERT INTO t VALUES ${rows.map((row, id) => `(${id}, ${row.map((cell) => cell.sql).join()})`).join()}`,
      )
      await replication.clean()

      // A document for each cell, so that a value which a guess refuses does not take its row along.
      const guessed = `${db}_guessed`
      const type = { es5: '/doc', es6: '/_doc' }[search.name] ?? ''
      await search.request('PUT', guessed, { settings: { number_of_shards: 1, number_of_replicas: 0 } })
      const cells = rows.flatMap((row, id) =>
        row.map(({ json }, at) => `{"index":{"_id":"${id}.${at}"}}\n{"c${at}":${json}}\n`),
      )
      await search.request('POST', `${guessed}${type}/_bulk?refresh=true`, cells.join(''))

      type Mappings = Record<string, { mappings: Record<string, Record<string, unknown>> }>
      const { mappings } = Object.values(await search.request<Mappings>('GET', `${db}/_mapping`))[0]!
      const properties = (mappings[type.slice(1)] ?? mappings).properties as Record<string, Mapped>
      const questions = types.flatMap((column, at) => {
        const values = rows.map((row) => row[at]!.json)
        const asked = Array.from({ length: SOUGHT }, (_, row) =>
          questionsOf(`c${at}`, column.sql, values, row, properties[`c${at}`]!),
        )
        return asked.flat().map((question) => ({ ...question, column: column.sql.slice(0, 30) }))
      })
      const [ours, theirs] = [await answers(search, db, questions), await answers(search, guessed, questions)]

      const rightly = questions.filter(({ row }, at) => theirs[at]!.includes(row))
      expect(rightly.length).toBeGreaterThan(questions.length / 2)
      const faults = questions.flatMap(({ column, query, row, exactly }, at) => {
        const missed = theirs[at]!.includes(row) && !ours[at]!.includes(row)
        const inexact = exactly && String(exactly) !== String(ours[at])
        return missed || inexact ? `${column} ${JSON.stringify(query)} finds ${ours[at]}, not ${exactly ?? row}` : []
      })
      expect(faults).toEqual([])
      expect(questions.filter(({ exactly }, at) => exactly && String(exactly) !== String(theirs[at]))).not.toEqual([])
    })
  }
}
