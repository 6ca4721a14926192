import type { KeyValueTable } from '../tabular/records'
import { PhoenixError, type PhoenixClient } from './client'
import type { BoundParameter } from './wire'

export const LEDGER_TABLE = '"MILLRACE_LEDGER"'

const isMissing = (error: unknown): boolean => error instanceof PhoenixError && error.code === 'index-missing'
const texts = (...values: string[]): BoundParameter[] => values.map((value) => ['string', value])

export class PhoenixKeyValueTable implements KeyValueTable {
  constructor(private readonly client: PhoenixClient) {}

  async read(name: string): Promise<string | undefined> {
    try {
      const [row] = await this.client.query(`SELECT RECORD FROM ${LEDGER_TABLE} WHERE NAME = ?`, texts(name))
      return row?.[0] ?? undefined
    } catch (error) {
      if (isMissing(error)) return undefined
      throw error
    }
  }

  /** ON DUPLICATE KEY is atomic, but does not say which way it went. Reading the record back does. */
  async swap(name: string, text: string, expected: string | undefined): Promise<boolean> {
    const update = 'UPDATE RECORD = CASE WHEN RECORD = ? THEN ? ELSE RECORD END'
    const sql = `UPSERT INTO ${LEDGER_TABLE} VALUES (?, ?) ON DUPLICATE KEY ${expected === undefined ? 'IGNORE' : update}`
    const parameters = expected === undefined ? texts(name, text) : texts(name, text, expected, text)
    try {
      await this.client.query(sql, parameters)
    } catch (error) {
      if (!isMissing(error)) throw error
      await this.client.query(`CREATE TABLE IF NOT EXISTS ${LEDGER_TABLE} (NAME VARCHAR PRIMARY KEY, RECORD VARCHAR)`)
      await this.client.query(sql, parameters)
    }
    return (await this.read(name)) === text
  }
}
