import { randomUUID } from 'node:crypto'
import pMap from 'p-map'
import { MillraceError } from '../../errors'
import { familiesOf, HbaseClient, tablePath, type Descriptor } from '../../gateways/hbase/client'
import { TableRows } from '../../gateways/hbase/table-rows'
import type { GatewaySpec } from '../../gateways/http'
import type { ServerInfo } from '../../model/source'
import type { IndexSpec, Proposal, TargetTraits } from '../../model/target'
import { MetadataStore } from '../tabular/records'
import type { Access, TableAdmin, TableDestination, TableInfo } from '../tabular/tabular-target'
import { DELETES_AT_ONCE, HbaseDestination, UNADDRESSABLE } from './destination'
import { familiesFor, Layout, proposeCells } from './layout'
import { HbaseKeyValueTable, LEDGER_TABLE } from './records'
import { WriteHistory } from './write-history'

export interface HbaseTable extends TableInfo {
  descriptor: Descriptor
}

/** An attribute of the tables that Millrace creates. HBase itself has nothing that tells two namesakes apart. */
const IDENTITY = 'millrace.identity'
const TABLE_NAME = /^(?:[\p{L}\p{N}_]+:)?[\p{L}\p{N}_][\p{L}\p{N}_.-]*$|^\//u

const shortName = (name: string): string => name.replace(/^default:/, '')

export class HbaseAdmin implements TableAdmin<HbaseTable> {
  readonly traits: TargetTraits = {
    fenced: true,
    versionsPerMs: 1,
    // Above MySQL's longest key, and short enough for a URL.
    maxIdBytes: 4096,
    anyFieldName: true,
    refuseName(name) {
      if (shortName(name) === LEDGER_TABLE || name.startsWith('hbase:')) return 'That name is reserved.'
      if (TABLE_NAME.test(name)) return undefined
      return 'An HBase table is named table or namespace:table, in letters, digits, underscores, dots and hyphens.'
    },
  }
  readonly metadata: MetadataStore
  private readonly client: HbaseClient
  private readonly history = new WriteHistory()

  constructor(spec: GatewaySpec) {
    this.client = new HbaseClient(spec, 'target')
    this.metadata = new MetadataStore(new HbaseKeyValueTable(this.client))
  }

  info(): Promise<ServerInfo> {
    return this.client.info()
  }

  async describe(name: string): Promise<HbaseTable | undefined> {
    if (!TABLE_NAME.test(name)) return undefined
    const descriptor = await this.client.descriptor(name)
    if (!descriptor) return undefined
    const identity = String(descriptor[IDENTITY] ?? 'unmarked')
    return { name: shortName(name), identity, parts: familiesOf(descriptor), descriptor }
  }

  async isEmpty(table: HbaseTable, families?: readonly string[]): Promise<boolean> {
    const columns = families?.map((family) => Buffer.from(family))
    return (await new TableRows(this.client, table.name).page({ columns, only: 'keys' }, 1)).length === 0
  }

  propose(index: IndexSpec, table: HbaseTable | undefined, owned: boolean): Proposal {
    // Adding a family takes the table offline, which is not for Millrace to do to another's table.
    const fields = proposeCells(index, (family) =>
      !table || owned || table.parts.includes(family)
        ? undefined
        : `The table has no column family ${family}, only ${table.parts.join(', ')}. ` +
          `Name one of those, or run alter '${table.name}', '${family}' in the HBase shell.`,
    )
    const body = JSON.stringify(definitionOf(index.name, familiesFor(index)), null, 2)
    return { fields, definition: `POST ${tablePath(index.name)}/schema\n${body}` }
  }

  encoder(index: IndexSpec, table: HbaseTable | undefined): (body: string) => unknown {
    const layout = new Layout(index, [...familiesFor(index), ...(table?.parts ?? [])])
    return (body) => layout.cellsOf(body)
  }

  partsOf(index: IndexSpec): string[] {
    return familiesFor(index)
  }

  create(index: IndexSpec): Promise<void> {
    return this.client.define({ ...definitionOf(index.name, familiesFor(index)), [IDENTITY]: randomUUID() })
  }

  async extend(index: IndexSpec, table: HbaseTable): Promise<void> {
    const lacking = familiesFor(index).filter((family) => !table.parts.includes(family))
    if (lacking.length > 0) await this.client.define(definitionOf(table.name, lacking))
  }

  /** Row by row, which keeps the table's regions and rights. A delete is stamped as its row is, to hide no later put. */
  async clear(table: HbaseTable): Promise<void> {
    const rows = new TableRows(this.client, table.name)
    for await (const page of rows.pages({ only: 'names' }, (row) => row)) {
      await pMap(
        page,
        async ({ key, cells }) => {
          const newest = cells.reduce((latest, cell) => Math.max(latest, cell.timestamp), 0)
          if (!(await rows.delete(key, table.parts, newest))) throw MillraceError.from(UNADDRESSABLE)
        },
        { concurrency: DELETES_AT_ONCE },
      )
    }
  }

  drop(table: HbaseTable): Promise<void> {
    return this.client.drop(table.name)
  }

  async open(index: IndexSpec, table: HbaseTable, access: Access): Promise<TableDestination> {
    const parts = access.parts.length > 0 ? access.parts : table.parts
    const past = { history: this.history, metadata: this.metadata }
    const empty = await this.isEmpty(table, parts)
    return new HbaseDestination(index, new TableRows(this.client, table.name), { ...access, parts }, empty, past)
  }

  close(): void {
    this.client.close()
  }
}

function definitionOf(name: string, families: readonly string[]): Descriptor {
  return { name: shortName(name), ColumnSchema: families.map((family) => ({ name: family })) }
}
