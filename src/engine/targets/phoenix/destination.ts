import { setTimeout as sleep } from 'node:timers/promises'
import { problem, type Problem } from '../../errors'
import type { IndexSpec, ScanOptions, Stored, WriteFailure } from '../../model/target'
import { cellText, forEachMember } from '../tabular/members'
import { encodeEach, RefusedDocument, sendIsolating, storedOrSame, type NumberedWrite } from '../tabular/refusals'
import type { Access, TableDestination } from '../tabular/tabular-target'
import { PhoenixError, type PhoenixClient } from './client'
import { BoundColumn, columnOfField, readColumns } from './columns'
import { designOf, findColumn, type PhoenixTable } from './design'
import { PrimaryKey, type StoredKey } from './primary-key'
import { sqlType } from './sql-types'
import { encodeRow, type Binding } from './wire'

/** The place of a field that is written from the id. */
const IN_KEY = -1

/**
 * A table of documents. Every upsert binds each of the task's columns, NULL included, since Phoenix keeps those that
 * it omits. Bodies that are read back leave out the key columns, for which the id stands.
 */
export class PhoenixDestination implements TableDestination {
  readonly name: string
  readonly identity: string
  readonly owned: boolean
  private readonly key: PrimaryKey
  private readonly values: BoundColumn[] = []
  /** The key's columns, and then the others. */
  private readonly all: BoundColumn[]
  private readonly places = new Map<string, number>()
  private readonly bindings: Binding[]
  private readonly upsert: string

  constructor(
    private readonly client: PhoenixClient,
    index: IndexSpec,
    private readonly table: PhoenixTable,
    access: Access,
    readonly empty: boolean,
  ) {
    this.name = index.name
    this.identity = access.identity
    this.owned = access.owned
    const { placements, key, idColumn } = designOf(index, table)
    const bound = new Map<string, BoundColumn>()
    for (const column of table.columns) {
      const { field } = placements.find((placement) => placement.column === column) ?? {}
      const type = sqlType(column.ddl)
      if (!type || !(field || column === idColumn || access.parts.includes(column.name))) continue
      const one = field ? columnOfField(field, column, type) : new BoundColumn(column.name, column, type)
      bound.set(column.name, one)
      if (field) this.places.set(field.name, table.key.includes(column.name) ? IN_KEY : this.values.length)
      if (!table.key.includes(column.name)) this.values.push(one)
    }
    const keyColumns = (idColumn ? [idColumn] : key.map(({ column }) => column)).map(({ name }) => bound.get(name)!)
    this.key = new PrimaryKey(keyColumns, idColumn ? undefined : index.key)
    this.all = [...keyColumns, ...this.values]
    this.bindings = this.all.map(({ type }) => type.binding)
    const names = this.all.map(({ sql }) => sql)
    this.upsert = `UPSERT INTO ${table.name} (${names.join(', ')}) VALUES (${names.map(() => '?').join(', ')})`
  }

  async refresh(): Promise<void> {}

  async count(): Promise<number> {
    return Number((await this.client.query(`SELECT COUNT(*) FROM ${this.table.name}`))[0]![0])
  }

  async *scan({ idsOnly, where, reduce = String }: ScanOptions = {}): AsyncIterable<Stored[]> {
    const columns = idsOnly ? this.key.columns : this.all
    const width = this.key.columns.length
    for await (const page of this.client.stream(this.select(columns) + this.filter(where))) {
      yield page.map((row) => {
        const stored = readColumns(columns, row)
        return { id: this.key.idOf(stored), body: idsOnly ? '' : reduce(this.bodyOf(stored.slice(width))) }
      })
    }
  }

  async get(ids: readonly string[]): Promise<(string | undefined)[]> {
    const keys = ids.map((id) => this.key.find(id))
    const width = this.key.columns.length
    const bodies = new Map<string, string>()
    for (const { sql, parameters } of this.key.conditions(keys.filter((key) => key !== undefined))) {
      for (const row of await this.client.query(`${this.select(this.all)} WHERE ${sql}`, parameters)) {
        const stored = readColumns(this.all, row)
        bodies.set(JSON.stringify(stored.slice(0, width)), this.bodyOf(stored.slice(width)))
      }
    }
    return keys.map((key) => key && bodies.get(JSON.stringify(key)))
  }

  asStored(body: string): string {
    return storedOrSame(body, () => this.bodyOf(this.storedOf(body)))
  }

  async write(writes: readonly NumberedWrite[]): Promise<WriteFailure[]> {
    const failures: WriteFailure[] = []
    const documents = writes.filter(({ body }) => body !== null)
    const rows = encodeEach(documents, failures, ({ id, body, at }) => ({
      at,
      row: this.encode([...this.key.of(id), ...this.storedOf(body!)]),
    }))
    failures.push(...(await sendIsolating(rows, (some) => this.send(some))))
    // An id that no row can have is deleted already.
    const doomed = writes.filter(({ body }) => body === null).map(({ id }) => this.key.find(id))
    await this.delete(doomed.filter((key) => key !== undefined))
    // A delete or a NULL hides whatever is written in the same millisecond of the server's clock.
    await sleep(2)
    return failures
  }

  private async send(rows: readonly { row: Uint8Array }[]): Promise<Problem | undefined> {
    try {
      const encoded = rows.map(({ row }) => row)
      await this.client.batch(this.upsert, encoded)
    } catch (error) {
      if (!(error instanceof PhoenixError) || !['document-refused', 'too-large'].includes(error.code)) throw error
      return problem(error.code, error.message)
    }
    return undefined
  }

  private async delete(keys: readonly StoredKey[]): Promise<void> {
    if (keys.length === 0) return
    const from = `DELETE FROM ${this.table.name} WHERE`
    if (this.key.bindable) {
      const rows = keys.map((key) => this.encode(key))
      return this.client.batch(`${from} ${this.key.columns.map(({ sql }) => `${sql} = ?`).join(' AND ')}`, rows)
    }
    for (const { sql, parameters } of this.key.conditions(keys)) {
      await this.client.query(`${from} ${sql}`, parameters)
    }
  }

  /** Takes the first columns of `all`. */
  private encode(stored: readonly (string | null)[]): Uint8Array {
    return encodeRow(
      this.bindings,
      stored.map((text, i) => this.all[i]!.bound(text)),
    )
  }

  private storedOf(body: string): (string | null)[] {
    const stored = new Array<string | null>(this.values.length).fill(null)
    forEachMember(body, (field, json) => {
      const place = this.places.get(field) ?? this.unlisted(field)
      if (place === IN_KEY) return
      const column = this.values[place]!
      stored[place] = column.store(cellText(json, column.source?.kind))
    })
    return stored
  }

  private unlisted(field: string): number {
    const column = findColumn(this.table, field)
    const place = this.values.findIndex((value) => value.column === column)
    if (place < 0) throw new RefusedDocument(`${this.table.name} has no column for the field ${field}.`)
    return place
  }

  private bodyOf(stored: readonly (string | null)[]): string {
    return `{${this.values.map((column, i) => `${JSON.stringify(column.field)}:${column.json(stored[i] ?? null)}`).join(',')}}`
  }

  private select(columns: readonly BoundColumn[]): string {
    return `SELECT ${columns.flatMap(({ selected }) => selected).join(', ')} FROM ${this.table.name}`
  }

  private filter(where: ScanOptions['where']): string {
    const column = this.all.find(({ field, type }) => field === where?.field && type.family === 'integer')
    const values = where?.values.flatMap((value) => column?.type.store(String(value)) ?? []) ?? []
    return column && values.length > 0 ? ` WHERE ${column.sql} IN (${values.join(', ')})` : ''
  }
}
