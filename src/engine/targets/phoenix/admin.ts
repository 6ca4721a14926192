import { MillraceError } from '../../errors'
import type { GatewaySpec } from '../../gateways/http'
import type { ServerInfo } from '../../model/source'
import type { IndexSpec, Proposal, TargetTraits } from '../../model/target'
import { cellText, forEachMember } from '../tabular/members'
import { MetadataStore } from '../tabular/records'
import type { Access, TableAdmin, TableDestination } from '../tabular/tabular-target'
import { PhoenixClient, PhoenixError } from './client'
import { columnOfField } from './columns'
import { createSql, designOf, extendSql, proposedFields, type PhoenixTable } from './design'
import { PhoenixDestination } from './destination'
import { tableName, type TableName } from './names'
import { LEDGER_TABLE, PhoenixKeyValueTable } from './records'
import { ddlOf } from './sql-types'
import type { BoundParameter } from './wire'

const NO_SUCH_FUNCTION = 6001

export class PhoenixAdmin implements TableAdmin<PhoenixTable> {
  readonly traits: TargetTraits = {
    fenced: false,
    versionsPerMs: 1,
    maxIdBytes: 16_384,
    anyFieldName: true,
    refuseName(text) {
      const name = tableName(text)
      if (!name) return 'A Phoenix table is named table or schema.table, in ASCII letters, digits, _ and -.'
      return name.sql === LEDGER_TABLE || name.schema === 'SYSTEM' ? 'That name is reserved.' : undefined
    },
  }
  readonly metadata: MetadataStore
  private readonly client: PhoenixClient

  constructor(spec: GatewaySpec) {
    this.client = new PhoenixClient(spec)
    this.metadata = new MetadataStore(new PhoenixKeyValueTable(this.client))
  }

  info(): Promise<ServerInfo> {
    return this.client.info()
  }

  async describe(text: string): Promise<PhoenixTable | undefined> {
    const name = tableName(text)
    if (!name) return undefined
    const rows = await this.catalog(
      name,
      'COLUMN_NAME, COLUMN_FAMILY, DATA_TYPE, COLUMN_SIZE, DECIMAL_DIGITS, KEY_SEQ, TABLE_TYPE, IMMUTABLE_ROWS',
      'ORDER BY ORDINAL_POSITION',
    )
    const [kind, immutable] = rows.find(([column, family]) => column === null && family === null)?.slice(6) ?? []
    if (!kind) return undefined
    const defined = rows.filter(([column, , code]) => column !== null && code !== null)
    const columns = defined.map(([column, family, code, size, scale]) => ({
      name: column!,
      family: family ?? undefined,
      ddl: ddlOf(Number(code), size ?? null, scale ?? null),
    }))
    const key = defined.filter((row) => row[5] !== null).map(([column]) => column!)
    let unfit: string | undefined
    if (kind !== 'u') unfit = 'It is a view or an index, not a table.'
    else if (immutable === 'true') unfit = 'The table has IMMUTABLE_ROWS, so a change could not replace a row.'
    const parts = columns.map((column) => column.name)
    return { name: name.sql, identity: await this.createdAt(name), parts, columns, key, unfit }
  }

  async isEmpty(table: PhoenixTable): Promise<boolean> {
    return (await this.client.query(`SELECT 1 FROM ${table.name} LIMIT 1`)).length === 0
  }

  propose(index: IndexSpec, table: PhoenixTable | undefined): Proposal {
    const design = designOf(index, table)
    const name = tableName(index.name)?.sql ?? index.name
    return { fields: proposedFields(design), definition: (table && extendSql(name, design)) ?? createSql(name, design) }
  }

  encoder(index: IndexSpec, table: PhoenixTable | undefined): (body: string) => unknown {
    const columns = new Map(
      designOf(index, table).placements.flatMap(({ field, column, type, conflict }) =>
        type && !conflict ? [[field.name, columnOfField(field, column, type)] as const] : [],
      ),
    )
    return (body) =>
      forEachMember(body, (field, json) => {
        const column = columns.get(field)
        column?.store(cellText(json, column.source?.kind))
      })
  }

  partsOf(index: IndexSpec, table: PhoenixTable): string[] {
    return designOf(index, table).placements.map(({ column }) => column.name)
  }

  async create(index: IndexSpec): Promise<void> {
    await this.client.query(createSql(tableName(index.name)!.sql, designOf(index, undefined)))
  }

  async extend(index: IndexSpec, table: PhoenixTable): Promise<void> {
    const sql = extendSql(table.name, designOf(index, table))
    if (sql) await this.client.query(sql)
  }

  async clear(table: PhoenixTable): Promise<void> {
    await this.client.query(`DELETE FROM ${table.name}`)
  }

  async drop(table: PhoenixTable): Promise<void> {
    await this.client.query(`DROP TABLE IF EXISTS ${table.name}`)
  }

  async open(index: IndexSpec, table: PhoenixTable, access: Access): Promise<TableDestination> {
    const { conflict, key } = designOf(index, table)
    const reason = conflict ?? key.find((part) => part.conflict)?.conflict
    if (reason) throw new MillraceError('mapping-conflict', `${index.name} does not fit the task. ${reason}`)
    return new PhoenixDestination(this.client, index, table, access, await this.isEmpty(table))
  }

  close(): Promise<void> {
    return this.client.close()
  }

  /** The first key column's row is written once, when the table is created. Phoenix before 4.16 and 5.1 cannot say. */
  private async createdAt(name: TableName): Promise<string> {
    try {
      const [row] = await this.catalog(name, 'CAST(PHOENIX_ROW_TIMESTAMP() AS BIGINT)', 'AND KEY_SEQ = 1')
      return row?.[0] ?? 'undated'
    } catch (error) {
      if (error instanceof PhoenixError && (error.number === NO_SUCH_FUNCTION || error.code === 'bad-task'))
        return 'undated'
      throw error
    }
  }

  private catalog({ schema, table }: TableName, columns: string, rest: string): ReturnType<PhoenixClient['query']> {
    const parameters = (schema ? [schema, table] : [table]).map((part): BoundParameter => ['string', part])
    const where = `TENANT_ID IS NULL AND TABLE_SCHEM ${schema ? '= ?' : 'IS NULL'} AND TABLE_NAME = ?`
    return this.client.query(`SELECT ${columns} FROM SYSTEM.CATALOG WHERE ${where} ${rest}`, parameters)
  }
}
