import { tableId, type ForeignKey, type TableSchema } from '../../../model/table'
import { among, groupBy, refOf, sortBy, type CatalogRow } from './catalog-rows'
import { errnoOf } from './errors'
import type { Pool } from './pool'
import { quoteTable } from './quote'
import { tokenize } from './tokens'

type ReferentialActions = Pick<ForeignKey, 'onDelete' | 'onUpdate'>

function actionOf(rule = ''): ForeignKey['onDelete'] {
  return rule === 'CASCADE' ? 'cascade' : rule.startsWith('SET') ? 'set' : 'none'
}

export async function addForeignKeys(pool: Pool, tables: TableSchema[]): Promise<void> {
  if (!tables.length) return
  const parts = await pool.records(
    `SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION, COLUMN_NAME, REFERENCED_TABLE_SCHEMA,
       REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
     FROM information_schema.KEY_COLUMN_USAGE WHERE ${among(tables)} AND REFERENCED_TABLE_NAME IS NOT NULL`,
  )
  if (!parts.length) return
  const byTable = (rows: CatalogRow[]): Map<string, CatalogRow[]> => groupBy(rows, (row) => tableId(refOf(row)))
  const partsOf = byTable(parts)
  const rulesOf = byTable(
    await pool.records(
      `SELECT CONSTRAINT_SCHEMA AS TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE
       FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE ${among(parts.map(refOf), 'CONSTRAINT_SCHEMA')}`,
    ),
  )
  const children = tables.filter((table) => partsOf.has(tableId(table)))
  await Promise.all(
    children.map(async (table) => {
      const listed = rulesOf
        .get(tableId(table))
        ?.map((row): [string, ReferentialActions] => [
          row.CONSTRAINT_NAME!,
          { onDelete: actionOf(row.DELETE_RULE), onUpdate: actionOf(row.UPDATE_RULE) },
        ])
      const rules = listed ? new Map(listed) : await declaredRules(pool, table)
      const constraints = groupBy(partsOf.get(tableId(table))!, (row) => row.CONSTRAINT_NAME!)
      for (const name of [...constraints.keys()].sort()) {
        const rows = sortBy(constraints.get(name)!, 'ORDINAL_POSITION')
        table.foreignKeys.push({
          columns: rows.map((row) => row.COLUMN_NAME!),
          parent: { database: rows[0]!.REFERENCED_TABLE_SCHEMA!, name: rows[0]!.REFERENCED_TABLE_NAME! },
          parentColumns: rows.map((row) => row.REFERENCED_COLUMN_NAME!),
          // A rule that cannot be read is taken to be the one that changes most.
          ...(rules.get(name) ?? { onDelete: 'cascade', onUpdate: 'cascade' }),
        })
      }
    }),
  )
}

/** MariaDB's catalog hides the rules from a user who may only SELECT, but shows that user the table's definition. */
async function declaredRules(pool: Pool, table: TableSchema): Promise<Map<string, ReferentialActions>> {
  const rows = await pool.query(`SHOW CREATE TABLE ${quoteTable(table)}`).catch((error: unknown) => {
    if (errnoOf(error) === undefined) throw error
    return []
  })
  const tokens = [...tokenize(String(rows[0]?.[1] ?? ''), { ansiQuotes: true })]
  const rules = new Map<string, ReferentialActions>()
  let current: ReferentialActions | undefined
  for (const [i, { key }] of tokens.entries()) {
    if (key === 'FOREIGN') rules.set(tokens[i - 1]!.text, (current = { onDelete: 'none', onUpdate: 'none' }))
    if (key === 'ON' && current) {
      current[tokens[i + 1]?.key === 'DELETE' ? 'onDelete' : 'onUpdate'] = actionOf(tokens[i + 2]?.key)
    }
  }
  return rules
}
