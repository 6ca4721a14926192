import type { Column, Embed, FieldOptions, Preview, PreviewMember, Rule, TableSchema, Task } from '../../engine/api'
import { setIn, type Path } from './paths'

/** The keys that a rule and an embed have in common. */
export type Shape = Pick<Rule, 'where' | 'include' | 'exclude' | 'fields' | 'embed'>

/** One table on the left of the visualiser: a member of the index, or a table embedded in one. */
export interface Block {
  key: string
  member: PreviewMember
  rule: Rule
  /** The rule's place in the task. */
  place: number
  /** Where `shape` sits in the rule: empty, or such as `['embed', 0]`. */
  at: Path
  shape: Shape
  embed?: Embed
  parent?: Block
  schema?: TableSchema
  label: string
  depth: number
  /** The key, if the index is a data view. */
  view?: string[]
  /** The dotted path of the embed's field. */
  path: string
  /** The fields of the previewed documents, where custom code may have added some. */
  made?: string[]
}

/** One line of the visualiser. Each half may be empty. */
export interface MapRow {
  key: string
  /** `table` heads a block; `id` follows the head of a member; custom code makes a field that is `made`. */
  kind: 'table' | 'id' | 'column' | 'computed' | 'made'
  block: Block
  /** Pixels. */
  top: number
  height: number
  column?: Column
  /** Its key under `fields`. */
  entry: string
  options: FieldOptions
  included: boolean
  /** The field's dotted path in the document. */
  path: string
  /** Of a column: the computed field or the embed that has taken its name, and so its place. */
  replacedBy?: string
  /** The earlier row that draws the same field, where members of an index share one. */
  joins?: MapRow
}

export const ROW_HEIGHT = 30
const HEAD_HEIGHT = 38
const BLOCK_GAP = 14

export const sameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase()
export const labelOf = ({ database, name }: { database: string; name: string }): string => `${database}.${name}`
const under = (path: string, name: string): string => (path ? `${path}.${name}` : name)

/** A member may have been given a rule of its own since it was previewed. */
export function placeOf(task: Task, { rule, own }: PreviewMember): number {
  const same = ({ from, source }: Rule): boolean => from === own?.from && String(source) === String(own?.source)
  return Math.max(rule, own ? task.tables.findLastIndex(same) : -1)
}

export function blocksOf(
  task: Task,
  { members, index, sample }: Pick<Preview, 'members' | 'index' | 'sample'>,
): Block[] {
  const blocks: Block[] = []
  function add(block: Block): void {
    blocks.push(block)
    for (const [n, embed] of (block.shape.embed ?? []).entries()) {
      const schema = block.member.related[embed.from]
      add({
        ...block,
        key: `${block.key}.${n}`,
        at: [...block.at, 'embed', n],
        shape: embed,
        embed,
        parent: block,
        schema,
        label: schema ? labelOf(schema) : embed.from,
        depth: block.depth + 1,
        made: undefined,
        path: under(block.path, embed.as),
      })
    }
  }
  for (const [n, member] of members.entries()) {
    const place = placeOf(task, member)
    const rule = task.tables[place]
    if (!rule) continue
    const { schema } = member
    const label = rule.querySql ? 'Query' : schema ? labelOf(schema) : (rule.from ?? '')
    // A view's documents hold the fields of its other tables too.
    const seen = index?.view ? [] : (sample?.documents ?? []).flatMap(({ body }) => Object.keys(JSON.parse(body)))
    const made = rule.code === undefined ? undefined : seen
    add({
      key: `${n}`,
      member,
      rule,
      place,
      at: [],
      shape: rule,
      schema,
      label,
      depth: 0,
      path: '',
      view: index?.view,
      made,
    })
  }
  return blocks
}

type Line = Omit<MapRow, 'top' | 'height'>

function fieldLines(block: Block): Line[] {
  const { include, exclude = [], fields = {} } = block.shape
  const lower = (names: string[]): Set<string> => new Set(names.map((name) => name.toLowerCase()))
  const [allowed, denied] = [include && lower(include), lower(exclude)]
  const entries = new Map(Object.keys(fields).map((entry) => [entry.toLowerCase(), entry]))
  const line = (entry: string, column?: Column): Line => {
    const options = (Object.hasOwn(fields, entry) && fields[entry]) || {}
    const name = entry.toLowerCase()
    return {
      key: `${block.key}:${entry}`,
      kind: column ? 'column' : 'computed',
      block,
      column,
      entry,
      options,
      included: !options.omit && (options.value !== undefined || ((allowed?.has(name) ?? true) && !denied.has(name))),
      path: under(block.path, options.name ?? column?.name ?? entry),
    }
  }
  const columns = (block.schema?.columns ?? []).map((column) =>
    line(entries.get(column.name.toLowerCase()) ?? column.name, column),
  )
  const claimed = new Set(columns.map(({ entry }) => entry))
  const computed = Object.keys(fields).filter((entry) => !claimed.has(entry) && fields[entry]?.value !== undefined)
  const lines = [...columns, ...computed.map((entry) => line(entry))]
  const valued = lines.filter(({ options }) => options.value !== undefined)
  for (const one of columns) {
    if (!one.included || one.options.name !== undefined || one.options.value !== undefined) continue
    const taker = valued.find(({ entry, options }) => sameName(options.name ?? entry, one.entry))
    const embed = block.shape.embed?.find(({ as }) => as === one.column!.name)
    if (taker || embed) Object.assign(one, { included: false, replacedBy: taker ? 'a computed field' : 'a join' })
  }
  return [...lines, ...madeNames(block, lines).map((name): Line => ({ ...line(name), kind: 'made', included: true }))]
}

/** The fields that custom code adds: those that the rule maps, and those of the previewed documents. */
function madeNames({ made, shape }: Block, lines: readonly Line[]): string[] {
  if (!made) return []
  // The engine gives a column another name where the target refuses its own.
  const plain = (name: string): string => name.replaceAll('.', '_').replace(/_+$/, '').toLowerCase()
  const names = [...lines.flatMap(({ entry, path }) => [entry, path]), ...(shape.embed ?? []).map(({ as }) => as)]
  const drawn = new Set(names.map(plain))
  const mapped = Object.entries(shape.fields ?? {}).flatMap(([entry, { name, omit }]) => (name || omit ? [] : entry))
  return [...new Set([...made, ...mapped])].filter((name) => !drawn.has(plain(name)))
}

/** Lays the blocks out, top to bottom. `search` keeps only the fields whose column or name holds it. */
export function rowsOf(blocks: readonly Block[], folded: ReadonlySet<string> = new Set(), search = ''): MapRow[] {
  const wanted = search.trim().toLowerCase()
  const rows: MapRow[] = []
  const drawn = new Map<string, MapRow>()
  let top = 0
  const place = (line: Line, height = ROW_HEIGHT): void => {
    const row: MapRow = { ...line, top, height }
    const earlier = line.included && line.path ? drawn.get(line.path) : undefined
    const shared = line.kind === 'id' || (line.block.view?.some((name) => sameName(name, line.entry)) ?? true)
    if (earlier && shared && earlier.block.member !== line.block.member) row.joins = earlier
    else if (line.included) drawn.set(line.path, row)
    rows.push(row)
    top += height
  }
  const hidden = (block?: Block): boolean => !!block && (folded.has(block.key) || hidden(block.parent))

  for (const block of blocks) {
    if (hidden(block.parent)) continue
    if (rows.length) top += BLOCK_GAP
    const bare = { block, entry: '', options: {}, included: true }
    place({ ...bare, key: block.key, kind: 'table', path: block.path }, HEAD_HEIGHT)
    if (folded.has(block.key)) continue
    if (!block.embed) place({ ...bare, key: `${block.key}#id`, kind: 'id', path: '_id' })
    for (const line of fieldLines(block)) {
      if (`${line.entry}\n${line.path}`.toLowerCase().includes(wanted)) place(line)
    }
  }
  return rows
}

/** The columns that a member's id is made of. For an expression: those that it mentions. */
export function idColumns({ rule, schema, view }: Block): string[] {
  if (Array.isArray(rule.id)) return rule.id
  if (rule.id === undefined) return view ?? rule.key ?? schema?.key ?? []
  const words = new Set(rule.id.split(/[^\p{L}\p{N}_$]+/u))
  return (schema?.columns ?? []).map(({ name }) => name).filter((name) => words.has(name) || name === rule.id)
}

/**
 * The keys that copy, or leave out, these columns. An allow list stays an allow list. A column's expression would keep
 * its field alive, so it is switched off; it is never dropped, or the next tick would copy what it masked.
 */
export function withColumns(shape: Shape, columns: string[], copy: boolean): Omit<Shape, 'where' | 'embed'> {
  const named = new Set(columns.map((name) => name.toLowerCase()))
  const without = (list: string[] = []): string[] => list.filter((name) => !named.has(name.toLowerCase()))
  const include = shape.include && [...without(shape.include), ...(copy ? columns : [])]
  const exclude = [...without(shape.exclude), ...(copy || include ? [] : columns)]
  let { fields } = shape
  for (const [entry, { value }] of Object.entries(fields ?? {})) {
    const omit = !copy && value !== undefined ? true : undefined
    if (named.has(entry.toLowerCase())) ({ fields } = setIn({ fields }, ['fields', entry, 'omit'], omit))
  }
  return { include, exclude: exclude.length ? exclude : undefined, fields }
}

/** Whether these columns match at most one row of the table. */
export function isUnique({ key, indexes }: TableSchema, columns: string[]): boolean {
  const keys = [key, ...indexes.filter(({ unique }) => unique).map((index) => index.columns)]
  return keys.some((parts) => parts.length > 0 && parts.every((part) => columns.some((name) => sameName(name, part))))
}
