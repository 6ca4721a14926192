import { MillraceError } from '../../errors'
import type { HbaseClient } from '../../gateways/hbase/client'
import { TableRows } from '../../gateways/hbase/table-rows'
import type { KeyValueTable } from '../tabular/records'

export const LEDGER_TABLE = 'millrace_runs'
const COLUMN = Buffer.from('r:record')

const isMissing = (error: unknown): boolean => error instanceof MillraceError && error.code === 'index-missing'

export class HbaseKeyValueTable implements KeyValueTable {
  private readonly rows: TableRows
  private creating?: Promise<void>

  constructor(private readonly client: HbaseClient) {
    this.rows = new TableRows(client, LEDGER_TABLE)
  }

  async read(name: string): Promise<string | undefined> {
    try {
      const [row] = await this.rows.get([Buffer.from(name)])
      return row?.cells.find(({ column }) => column.equals(COLUMN))?.value.toString()
    } catch (error) {
      if (isMissing(error)) return undefined
      throw error
    }
  }

  async swap(name: string, text: string, expected: string | undefined): Promise<boolean> {
    if (expected === undefined) await (this.creating ??= this.create().finally(() => (this.creating = undefined)))
    try {
      return await this.rows.checkAndPut(Buffer.from(name), { column: COLUMN, value: text }, expected ?? '')
    } catch (error) {
      if (isMissing(error)) return false
      throw error
    }
  }

  private async create(): Promise<void> {
    if (await this.client.descriptor(LEDGER_TABLE)) return
    try {
      await this.client.define({ name: LEDGER_TABLE, ColumnSchema: [{ name: 'r' }] })
    } catch (error) {
      // Another task may have been first.
      if (await this.client.descriptor(LEDGER_TABLE)) return
      if (!(error instanceof MillraceError) || error.code !== 'forbidden') throw error
      const remedy = `In the HBase shell, run create '${LEDGER_TABLE}', 'r' and let this user read and write it.`
      throw new MillraceError('forbidden', error.message, { remedy })
    }
  }
}
