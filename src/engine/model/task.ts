import { z } from 'zod'
import { sourceSchema, targetSchema } from './connection-spec'

export type * from './connection-spec'

// No key has a default in the schema itself, so that a task exports with the keys that it was written with.
const text = z.string().min(1)
const names = z.array(text)
const positive = z.number().positive()

export const fieldSchema = z.strictObject({
  name: text.optional().describe("The field's name in the document; family:qualifier for HBase."),
  value: text.optional().describe('A column name, or an expression such as "{{ concat(title, id) }}".'),
  type: text.optional().describe("The type, in the target's own words."),
  index: z.boolean().optional().describe('Set to false to store the field without making it searchable.'),
  analyzer: text.optional().describe('A built-in analyzer, or one defined under settings.analysis.'),
  keyword: z.boolean().optional().describe('Adds or removes a keyword sub-field, for sorting and grouping.'),
  format: text.optional().describe('A date pattern such as yyyy-MM-dd HH:mm:ss, or epoch_millis.'),
  timeZone: text.optional().describe('The zone of a DATETIME, or the zone to write a TIMESTAMP in.'),
  holds: z
    .enum(['objects', 'text', 'numbers', 'mixed', 'large', 'degrees', 'planar'])
    .optional()
    .describe('What a JSON value, an expression or a geometry holds, where its type does not say. Arrays count too.'),
  omit: z.boolean().optional().describe('Leaves the field out, and keeps its other options for later.'),
})

const shape = {
  where: text.optional().describe('A SQL condition. Commas between conditions mean AND.'),
  include: names.optional().describe('The only columns to copy.'),
  exclude: names.optional().describe('Columns to leave out.'),
  fields: z.record(text, fieldSchema).optional().describe('Options by column; an entry with `value` adds a field.'),
}

const oneEmbed = z.strictObject({
  as: text.describe('The field that holds the embedded rows.'),
  from: text.describe('The embedded table, as database.table.'),
  match: z.record(text, text).describe("{ embedded table's column: this table's column }, or the link table's column."),
  many: z.boolean().optional().describe('Embeds an array, not one object.'),
  through: z
    .strictObject({
      from: text.describe('The link table, as database.table.'),
      match: z.record(text, text).describe("{ link table's column: this table's column }."),
    })
    .optional()
    .describe('The link table of a many-to-many relation.'),
  orderBy: names.optional().describe('The order of the array, such as ["added desc"]. The key breaks ties.'),
  nested: z.boolean().optional().describe('Maps the array as nested, so that a query can match within one element.'),
  ...shape,
})

export interface Embed extends z.infer<typeof oneEmbed> {
  embed?: Embed[]
}

export const embedSchema: z.ZodType<Embed> = oneEmbed.extend({
  embed: z
    .lazy(() => z.array(embedSchema))
    .optional()
    .describe('Tables to embed in this one.'),
})

export const settingsSchema = z
  .strictObject({
    shards: z.int().min(1).optional().describe('The number of primary shards.'),
    replicas: z.int().min(0).optional().describe('The number of replicas.'),
    refreshInterval: text.optional().describe('How soon a write becomes searchable, such as 30s.'),
    analysis: z.record(text, z.json()).optional().describe('Custom analyzers, tokenizers and filters.'),
    index: z.record(text, z.json()).optional().describe('Any other index settings, as the server takes them.'),
    lean: z.boolean().optional().describe('Gives a new index a smaller mapping that supports fewer searches.'),
  })
  .describe('Index settings.')

export const ruleSchema = z.strictObject({
  from: text.optional().describe('database.table, with * as a wildcard. Put a name that holds a dot in backticks.'),
  querySql: names.min(1).optional().describe('SELECT statements to load in parallel, in place of `from`.'),
  source: z
    .union([text, names.min(1)])
    .optional()
    .describe('Which of the sources to read. Default: all of them.'),
  only: names.min(1).optional().describe('Of the tables that `from` matches, the only ones to take.'),
  except: names.optional().describe('Tables or patterns that `from` should skip.'),
  to: text.optional().describe('The index. Several tables with one index are merged as shards.'),
  key: names.min(1).optional().describe("The columns that identify a query's row, or a Phoenix table's primary key."),
  id: z
    .union([text, names.min(1)])
    .optional()
    .describe("The document's id: columns, or an expression."),
  separator: text.optional().describe('Joins the parts of an id. Default: _.'),
  ...shape,
  embed: z.array(embedSchema).optional().describe('Related rows to embed in each document.'),
  code: text.optional().describe('A JavaScript function that changes, drops or multiplies a row.'),
  mapping: z
    .record(text, z.json())
    .optional()
    .describe('A mapping as the server takes it. It is merged over the proposal, and wins.'),
  settings: settingsSchema.optional(),
  family: text.optional().describe('HBase target: the family for columns that name none, as f1:* does.'),
  cells: z
    .strictObject({
      select: text.optional().describe('Families and columns, such as personal,purchase,review:date.'),
      types: z.record(text, text).optional().describe('How to decode a cell, by family:qualifier. Default: text.'),
    })
    .optional()
    .describe('HBase source: which cells to copy, and how to read them.'),
})

export const namingSchema = z
  .strictObject({
    template: text
      .optional()
      .describe('Built from {task}, {source}, {database} and {table}. Default: {database}_{table}.'),
    case: z.enum(['lower', 'upper', 'keep']).optional().describe('Default: lower.'),
    stripDigits: z.boolean().optional().describe('Drops a _digits suffix, which merges orders_00 and orders_01.'),
    databases: z.record(text, text).optional().describe('New names for databases.'),
    tables: z.record(text, text).optional().describe('New names for tables, by database.table.'),
  })
  .describe('How indices are named where a table has no `to`.')

export const limitsSchema = z
  .strictObject({
    rowsPerSecond: positive.optional().describe('The most documents to write in a second.'),
    batchMb: positive.optional().describe('The largest request.'),
    memoryMb: positive.optional().describe('The most data to hold for writing.'),
    flushSeconds: positive.optional().describe('How long to gather changes before sending a small request.'),
    pauseSeconds: positive.optional().describe('A pause after each request.'),
    batching: z.boolean().optional().describe('Set to false to send one document a request.'),
    lateWriteSeconds: positive.optional().describe('The longest that a lost request may take to land. Default: 120.'),
    selfCheckRowsPerSecond: z
      .number()
      .min(0)
      .optional()
      .describe('How fast a following task compares itself with its source. Default: 100; 0 switches it off.'),
  })
  .describe('Optional caps. Unset, Millrace adapts by itself.')

export const scheduleSchema = z.strictObject({
  cron: text.describe('When to run, such as "0 3 * * *".'),
  run: z.enum(['reload', 'verify', 'verify-and-repair']).describe('What to run.'),
  timeZone: text.optional().describe("Default: the machine's zone."),
})

export const taskSchema = z.strictObject({
  version: z.literal(1).describe('The version of the file format.'),
  name: text
    .max(100)
    .describe('Unique in its state folder, where it finds the checkpoint. A name alone owns no index.'),
  mode: z.enum(['both', 'load', 'follow']).optional().describe('Load, follow the log, or both. Default: both.'),
  sources: z.record(text, sourceSchema).describe('The servers to read, by a name of your choice.'),
  target: targetSchema.describe('The server to write.'),
  tables: z.array(ruleSchema).min(1).describe('What to copy.'),
  naming: namingSchema.optional(),
  views: text.optional().describe('Indices whose tables merge by a shared key, as view1[id]; view2[user_id,name].'),
  timeZone: text.optional().describe('The zone of DATETIME values. Unset, they are written without an offset.'),
  settings: settingsSchema.optional(),
  limits: limitsSchema.optional(),
  schedules: z.array(scheduleSchema).optional().describe('Reloads and verifications that run by the clock.'),
  logChanges: z.boolean().optional().describe('Logs each change that is received.'),
  // The keys below belong to one state folder, so no file holds them.
  /** For each `${NAME}` in the task, the key under which its value is found. Never the value. */
  variables: z.record(text, text).optional(),
  /** The folder of the task's file, where a relative path in a variable starts. */
  folder: text.optional(),
})

export type Task = z.infer<typeof taskSchema>
export type Rule = z.infer<typeof ruleSchema>
export type FieldOptions = z.infer<typeof fieldSchema>
export type Holding = NonNullable<FieldOptions['holds']>
export type IndexSettings = z.infer<typeof settingsSchema>
export type Naming = z.infer<typeof namingSchema>
export type Limits = z.infer<typeof limitsSchema>
export type Schedule = z.infer<typeof scheduleSchema>
