import type {
  DesignProblem,
  Focus,
  OutlinePart,
  Preview,
  PreviewMember,
  PreviewRequest,
  PreviewSample,
} from '../../api'
import { checkFilter } from '../../checks/filter'
import { embeddedTable } from '../../datasets/schema-cache'
import type { Ends } from '../../model/ends'
import type { Dataset, IndexPlan, Sample } from '../../model/plan'
import type { Source } from '../../model/source'
import { tableId, tableLabel, type TableRef, type TableSchema } from '../../model/table'
import type { FieldSpec, Target } from '../../model/target'
import type { Embed, Rule, Task } from '../../model/task'
import { planTask } from '../../plan/planner'
import { parsePattern, quoteTable } from '../../task/patterns'
import { designProblem, listingOf, outlineOf, type Listing } from './outline'
import { shardPattern } from './selection'

const SAMPLE_ROWS = 10
const LONGEST_CELL = 500
/** Of rules that are merged side by side. A view's members are all shown. */
const MOST_MEMBERS = 64

type PreviewServers = Pick<Ends, 'sources' | 'target'>

/** The plan reports a fault in the rule, with its place; here it only leaves a gap in the picture. */
async function unlessFaulty<T>(ask: () => Promise<T>): Promise<T | undefined> {
  try {
    return await ask()
  } catch (error) {
    designProblem(error)
    return undefined
  }
}

async function describeRoot(source: Source, rule: Rule, table: TableRef | undefined): Promise<TableSchema | undefined> {
  if (table) {
    const described = await unlessFaulty(() =>
      source.describe([{ ...table, ...(rule.cells && { cells: rule.cells }) }]),
    )
    return described?.[0]
  }
  const columns = await unlessFaulty(async () => rule.querySql?.[0] && source.sql?.describe(rule.querySql[0]))
  return columns
    ? { database: '', name: 'query', columns, key: rule.key ?? [], indexes: [], foreignKeys: [], rows: 0, bytes: 0 }
    : undefined
}

function* everyEmbed(embeds: Embed[] = [], at: (string | number)[] = []): Generator<[Embed, (string | number)[]]> {
  for (const [n, embed] of embeds.entries()) {
    yield [embed, [...at, 'embed', n]]
    yield* everyEmbed(embed.embed, [...at, 'embed', n])
  }
}

async function describeRelated(
  source: Source,
  rule: Rule,
  home: string | undefined,
): Promise<PreviewMember['related']> {
  const names = new Set([...everyEmbed(rule.embed)].flatMap(([{ from, through }]) => [from, through?.from ?? from]))
  const describe = async (from: string): Promise<[string, TableSchema][]> => {
    const found = await unlessFaulty(async () => source.describe([embeddedTable(from, home)]))
    return found?.[0] ? [[from, found[0]]] : []
  }
  return Object.fromEntries((await Promise.all([...names].map(describe))).flat())
}

/** What to draw: one table for each rule's shards, and every table where they differ from each other. */
function drawnOf(
  task: Task,
  index: Preview['index'],
  focus: Focus,
  listing: Listing,
): (Omit<PreviewMember, 'related'> & Focus)[] {
  const parts: OutlinePart[] = index?.parts ?? [{ ...focus, tables: focus.table ? [focus.table] : [] }]
  const drawn = [...new Set(parts.map(({ rule }) => rule))].flatMap((place) => {
    const own = parts.filter(({ rule }) => rule === place)
    const { source, tables } = own[0]!
    const rule = task.tables[place]
    if (!rule) return []
    const whole = {
      rule: place,
      source,
      table: tables[0],
      shards: Math.max(1, own.flatMap((part) => part.tables).length),
    }
    const isShared = index && rule.to === undefined && rule.from !== undefined && !parsePattern(rule.from).literal
    const sources = own.map((part) => part.source)
    const read = listing.size > 1 ? { source: sources.length > 1 ? sources : source } : { source: rule.source }
    const shards = isShared && !index.view && tables.length > 1 ? shardPattern(tables, listing.get(source)!) : undefined
    if (shards)
      return { ...whole, own: shards.from === rule.from ? undefined : { ...shards, ...read, to: index!.name } }
    if (!isShared && !index?.view) return whole
    return tables.map((table) => ({
      ...whole,
      table,
      shards: own.length,
      own: isShared ? { from: quoteTable(table), ...read } : undefined,
    }))
  })
  return index?.view ? drawn : drawn.slice(0, MOST_MEMBERS)
}

async function filterProblems(task: Task, source: Source, member: PreviewMember): Promise<DesignProblem[]> {
  const rule = task.tables[member.rule]!
  const filters = [
    { where: rule.querySql ? undefined : rule.where, table: member.schema, at: [] },
    ...[...everyEmbed(rule.embed)].map(([{ where, from }, at]) => ({ where, table: member.related[from], at })),
  ]
  const problems: DesignProblem[] = []
  for (const { where, table, at } of filters) {
    const problem = where && table && (await checkFilter(source, table, where))
    if (problem) problems.push({ ...problem, rule: member.rule, path: [...at, 'where'] })
  }
  return problems
}

function* inputsByPath(fields: readonly FieldSpec[], prefix = ''): Generator<[string, FieldSpec['inputs']]> {
  for (const { name, inputs, children } of fields) {
    // Shards repeat each input, and the picture has one table for them all.
    yield [prefix + name, [...new Map(inputs.map((input) => [input.column, input])).values()]]
    if (children) yield* inputsByPath(children, `${prefix}${name}.`)
  }
}

async function mappingOf({ spec }: IndexPlan, target: Target, problems: DesignProblem[]): Promise<Preview['mapping']> {
  const [existing] = await target.inspect([spec])
  const { fields, definition, proposed } = await target.propose(spec, existing)
  const refusal = await target.validate?.(spec, existing)
  if (refusal) problems.push(refusal)
  const inputs = new Map(inputsByPath(spec.fields))
  const held = existing?.definition
  return {
    fields: fields.map((field) => ({ ...field, inputs: inputs.get(field.path) ?? [] })),
    definition,
    proposed,
    existing: typeof held === 'string' ? held : JSON.stringify(held, null, 2),
  }
}

function shown({ rowKey, rows, docs, problem }: Sample, log: string[]): PreviewSample {
  return {
    key: rowKey,
    rows: rows.map(({ table, row }) => ({
      table: tableLabel(table),
      cells: table.columns.map(({ name }, at) => ({
        column: name,
        value: row[at]?.toString().slice(0, LONGEST_CELL) ?? null,
      })),
    })),
    documents: docs.flatMap(({ id, body }) => (body === null ? [] : { id, body })),
    problem,
    log,
  }
}

/** `log` fills as custom code runs. */
async function sampleOf(
  dataset: Dataset,
  row: number | string,
  log: string[],
  hasCode: boolean,
): Promise<Pick<Preview, 'sample' | 'samples'>> {
  const samples = await dataset.sample(SAMPLE_ROWS)
  const logOf = async (convert: () => Promise<unknown>): Promise<string[]> => {
    log.length = 0
    if (hasCode) await convert()
    return [...log]
  }
  if (typeof row === 'string' && dataset.keyed) {
    const [entry] = await dataset.read([row])
    const sample = entry && shown({ ...entry, rows: await dataset.rows(row) }, await logOf(() => dataset.read([row])))
    return { samples: samples.length, sample: sample?.rows.length ? sample : undefined }
  }
  const at = Math.min(typeof row === 'number' ? row : 0, samples.length - 1)
  if (at < 0) return { samples: 0 }
  // Rows are converted together, so one row's log is what it adds to that of the rows before it.
  const before = at > 0 ? await logOf(() => dataset.sample(at)) : []
  const own = (await logOf(() => dataset.sample(at + 1))).slice(before.length)
  return { samples: samples.length, sample: shown(samples[at]!, own) }
}

function indexOf(indices: NonNullable<Preview['index']>[], { rule, source, table }: Focus): Preview['index'] {
  const id = table && tableId(table)
  const holding = indices.filter(({ parts }) =>
    parts.some((part) =>
      id ? part.source === source && part.tables.some((one) => tableId(one) === id) : part.rule === rule,
    ),
  )
  return holding.find(({ parts }) => parts.some((part) => part.rule === rule)) ?? holding[0]
}

export async function previewIndex(
  { task, focus, row }: PreviewRequest,
  ends: PreviewServers,
  generations: Record<string, number>,
): Promise<Preview> {
  const listing = await listingOf(task, ends.sources)
  const outline = outlineOf(task, listing, (name) => ends.target.traits.refuseName(name))
  const index = indexOf(outline.indices, focus)
  const members = await Promise.all(
    drawnOf(task, index, focus, listing).map(async ({ table, ...member }): Promise<PreviewMember> => {
      const [source, rule] = [ends.sources.get(member.source)!, task.tables[member.rule]!]
      const [schema, related] = await Promise.all([
        describeRoot(source, rule, table),
        describeRelated(source, rule, table?.database),
      ])
      return { ...member, schema, related }
    }),
  )
  const preview: Preview = { index, members, problems: [], samples: 0 }
  if (!index) return { ...preview, problems: outline.problems.filter(({ rule = focus.rule }) => rule === focus.rule) }

  const log: string[] = []
  const problems: DesignProblem[] = []
  try {
    const plan = await planTask(task, ends, { only: [index.name], generations, onLog: (line) => log.push(line) })
    problems.push(...plan.problems.filter((problem) => (problem.index ?? problem.contested) === index.name))
    for (const member of members)
      problems.push(...(await filterProblems(task, ends.sources.get(member.source)!, member)))
    const [planned] = plan.indices
    if (planned && problems.length === 0) {
      preview.mapping = await mappingOf(planned, ends.target, problems)
      const { datasets } = planned
      const label = focus.table && tableLabel(focus.table)
      const dataset =
        datasets.find(
          (one) => one.source === focus.source && (label ? one.label === label : one.rule === focus.rule),
        ) ?? datasets[0]!
      const failed = (error: unknown): Partial<Preview> => ({
        sample: { key: '', rows: [], documents: [], log: [], problem: designProblem(error) },
      })
      if (row !== undefined)
        Object.assign(preview, await sampleOf(dataset, row, log, !!task.tables[dataset.rule]!.code).catch(failed))
    }
  } catch (error) {
    problems.push(designProblem(error))
  }
  // Shards fail alike, and the plan and the server may both refuse one filter.
  const distinct = new Map(
    problems.toReversed().map((problem) => [JSON.stringify([problem.rule, problem.path ?? problem.message]), problem]),
  )
  return { ...preview, problems: [...distinct.values()].reverse() }
}
