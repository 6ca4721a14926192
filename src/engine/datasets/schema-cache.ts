import { RuleError } from '../documents/rule-error'
import { MillraceError } from '../errors'
import type { Source } from '../model/source'
import { foldedId, tableId, tableLabel, type ForeignKey, type TableRef, type TableSchema } from '../model/table'
import type { Embed, Rule } from '../model/task'
import { parsePattern } from '../task/patterns'

export function cascades(key: ForeignKey): boolean {
  return key.onDelete !== 'none' || key.onUpdate !== 'none'
}

/** An embedded or link table. Without a database it is in `home`, so that each shard embeds from its own. */
export function embeddedTable(from: string, home: string | undefined): TableRef {
  const { literal } = parsePattern(from, home)
  if (literal) return literal
  throw new RuleError('An embedded table cannot be a pattern.', 'Name one table.', from.indexOf('*'))
}

/** Every table that the embeds name. Mistakes are reported when the embeds are compiled. */
export function embeddedTables(embeds: readonly Embed[] = [], home: string | undefined): TableRef[] {
  return embeds.flatMap(({ from, through, embed }) => {
    try {
      const link = through ? [embeddedTable(through.from, home)] : []
      return [embeddedTable(from, home), ...link, ...embeddedTables(embed, home)]
    } catch {
      return []
    }
  })
}

/** The schemas of one source, each read once for a plan, in as few calls as can be. */
export class SchemaCache {
  private readonly schemas = new Map<string, TableSchema | undefined>()
  /** Those of a server that ignores case. */
  private readonly folded = new Map<string, TableSchema>()

  constructor(readonly source: Source) {}

  /** Also a table that cannot be opened. */
  find(table: TableRef): TableSchema | undefined {
    return this.schemas.get(tableId(table)) ?? this.folded.get(foldedId(table))
  }

  get(table: TableRef): TableSchema | undefined {
    const schema = this.find(table)
    return schema?.fault === undefined ? schema : undefined
  }

  /** Throws if the server lists the table, but cannot open it. */
  refuseFaulty(table: TableRef): void {
    const { fault, view } = this.find(table) ?? {}
    if (fault === undefined) return
    const remedy = `${view ? 'Create the view again' : 'Repair the table'}, or take it out of the task.`
    throw new MillraceError('table-missing', `${tableLabel(table)} cannot be read. ${fault}`, { remedy })
  }

  async load(tables: readonly TableRef[]): Promise<void> {
    const wanted = new Map(tables.map(({ database, name }) => [tableId({ database, name }), { database, name }]))
    for (const [id, table] of wanted) if (this.schemas.has(id) || this.find(table)) wanted.delete(id)
    if (wanted.size === 0) return
    const found = await this.source.describe([...wanted.values()])
    for (const id of wanted.keys()) this.schemas.set(id, undefined)
    for (const schema of found) {
      if (schema.anyCase) this.folded.set(foldedId(schema), schema)
      else this.schemas.set(tableId(schema), schema)
    }
  }

  /** Also reads every table that cascades into these, however far up. */
  async loadWithParents(tables: readonly TableRef[]): Promise<void> {
    const seen = new Set<string>()
    for (let level = tables; level.length > 0;) {
      await this.load(level)
      level = level
        .filter((table) => seen.size < seen.add(tableId(table)).size)
        .flatMap((table) => this.get(table)?.foreignKeys.filter(cascades) ?? [])
        .map(({ parent }) => parent)
    }
  }

  /** The table as a rule sees it: for HBase, with only the cells that the rule selects. */
  async seenBy(table: TableRef, { cells }: Rule): Promise<TableSchema | undefined> {
    this.refuseFaulty(table)
    return cells ? (await this.source.describe([{ ...table, cells }]))[0] : this.get(table)
  }
}
