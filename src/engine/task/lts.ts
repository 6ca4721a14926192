// Reads the table mapping of an Alibaba LTS "full data import from RDS" job.
import JSON5 from 'json5'
import { z } from 'zod'
import { isTemplate } from '../documents/expression-syntax'
import { MillraceError } from '../errors'
import type { FieldOptions, Rule, SourceSpec, TargetSpec, Task } from '../model/task'
import { keyOf } from './check'

const MAX_LENGTH = 2 ** 20
const text = z.string().min(1)

const jobSchema = z.object({
  reader: z.object({ querySql: z.array(text).min(1) }),
  writer: z.object({
    tableName: text,
    rowkey: z.strictObject({ value: text, type: z.literal('string').optional() }).optional(),
    columns: z
      .array(
        z.strictObject({ name: text, value: text.optional(), type: text.optional(), isPk: z.boolean().optional() }),
      )
      .min(1)
      .max(5000),
  }),
})

type LtsJob = z.infer<typeof jobSchema>
type JobColumn = LtsJob['writer']['columns'][number]

const PHOENIX_TYPES = new Map(Object.entries({ string: 'VARCHAR', short: 'SMALLINT', int: 'INTEGER', long: 'BIGINT' }))

function refuse(message: string, remedy: string): never {
  throw new MillraceError('bad-task', message, { remedy })
}

function readJob(source: string): LtsJob {
  if (source.length > MAX_LENGTH) refuse('The LTS job is longer than 1 MB.', 'Import one job at a time.')
  let value: unknown
  try {
    value = JSON5.parse(source)
  } catch (error) {
    refuse(`The LTS job is not valid JSON: ${(error as Error).message.replace('JSON5: ', '')}.`, 'Correct it there.')
  }
  const { data, error } = jobSchema.safeParse(value)
  const faults = error?.issues.slice(0, 3).map(({ path, message }) => `${keyOf(path) || 'job'}: ${message}.`)
  return data ?? refuse(faults!.join(' '), 'A job needs reader.querySql, writer.tableName and writer.columns.')
}

/** Goes by its keys alone, so that a job with a mistake in it is still explained as a job. */
export function isLtsJob(source: string): boolean {
  return ['reader', 'writer'].every((key) => new RegExp(`\\b${key}["']?\\s*:\\s*\\{`).test(source))
}

function kindOf({ writer }: LtsJob): 'hbase' | 'phoenix' {
  return writer.rowkey || writer.columns.some(({ name }) => name.includes(':')) ? 'hbase' : 'phoenix'
}

export function ltsTargetKind(source: string): 'hbase' | 'phoenix' {
  return kindOf(readJob(source))
}

/** A column name or an expression. With no value, a column takes the source's column of its own name. */
const valueOf = ({ name, value }: JobColumn): string => value ?? name.slice(name.indexOf(':') + 1)

/** The first use of a source column renames it, and so matches it. Expressions and further uses add fields. */
function fieldsOf(columns: readonly JobColumn[]): { fields?: Rule['fields']; matched: string[] } {
  const fields = new Map<string, FieldOptions>()
  const matched: string[] = []
  const added = new Set(columns.filter((column) => isTemplate(valueOf(column))).map(({ name }) => name))
  for (const column of columns) {
    const { name, type } = column
    const value = valueOf(column)
    if (isTemplate(value) || matched.includes(value) || added.has(value) || fields.has(value)) {
      fields.set(name, { value, ...(type && { type }) })
      continue
    }
    matched.push(value)
    if (name !== value || type) fields.set(value, { ...(name !== value && { name }), ...(type && { type }) })
  }
  return { ...(fields.size > 0 && { fields: Object.fromEntries(fields) }), matched }
}

function hbaseRule({ rowkey, columns }: LtsJob['writer']): Rule {
  if (!rowkey) refuse('The LTS job for HBase has no writer.rowkey.', 'Add one, such as { "value": "id" }.')
  const bare = columns.find(({ name }) => !name.includes(':'))
  if (bare) refuse(`The column "${bare.name}" names no family.`, 'Write it as family:qualifier.')
  const [rest, second] = columns.filter(({ name }) => name.endsWith(':*'))
  if (second) refuse('Two columns end in :*, and only one can take the unmatched columns.', 'Remove one.')
  if (rest && (rest.value || (rest.type ?? 'string') !== 'string')) {
    refuse(`"${rest.name}" takes no value, and no type but string.`, 'List each such column by its own name.')
  }
  const { matched, ...fields } = fieldsOf(columns.filter((column) => column !== rest))
  return { id: rowkey.value, ...(rest ? { family: rest.name.slice(0, -2) } : { include: matched }), ...fields }
}

function phoenixRule({ columns }: LtsJob['writer']): Rule {
  const key = columns.filter(({ isPk }) => isPk).map((one) => (isTemplate(valueOf(one)) ? one.name : valueOf(one)))
  if (key.length === 0) refuse('The LTS job has neither a rowkey nor a column with isPk.', 'Mark its primary key.')
  const typed = columns.map(({ type, ...rest }) => ({ ...rest, type: type && (PHOENIX_TYPES.get(type) ?? type) }))
  const { matched, ...fields } = fieldsOf(typed)
  return { key, include: matched, ...fields }
}

/** A job names no servers, so the caller gives both ends. Like the job, the task loads once. */
export function fromLtsJob(source: string, ends: { source: SourceSpec; target: TargetSpec }, name?: string): Task {
  const job = readJob(source)
  const kind = kindOf(job)
  const title = kind === 'hbase' ? 'HBase' : 'Phoenix'
  if (ends.target.kind !== kind)
    refuse(`This LTS job writes to ${title}.`, `Choose a ${title} connection as its target.`)
  if (ends.source.kind === 'hbase') refuse('An LTS job reads with SQL.', 'Choose a MySQL connection as its source.')
  const { reader, writer } = job
  const twice = writer.columns.find(({ name }, at) => writer.columns.findIndex((other) => other.name === name) < at)
  if (twice) refuse(`The column "${twice.name}" is listed twice.`, 'Remove one.')
  return {
    version: 1,
    name: name ?? `lts-${writer.tableName.replace(/^default:/, '').replace(/[^\w-]+/g, '-')}`.slice(0, 100),
    mode: 'load',
    sources: { main: ends.source },
    target: ends.target,
    tables: [
      { querySql: reader.querySql, to: writer.tableName, ...(kind === 'hbase' ? hbaseRule : phoenixRule)(writer) },
    ],
  }
}
