import type { Column, Embed, FieldOptions, Preview, PreviewMember, Rule, TableSchema, Task } from '../../engine/api'
import type { Path } from './paths'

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
}

/** One line of the visualiser. Each half may be empty. */
export interface MapRow {
  key: string
  /** `table` heads a block; `id` follows the head of a member. */
  kind: 'table' | 'id' | 'column' | 'computed'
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
  /** The earlier row that draws the same field, where members of an index share one. */
  joins?: MapRow
}

export const ROW_HEIGHT = 30
const HEAD_HEIGHT = 38
const BLOCK_GAP = 14

const sameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase()
export const labelOf = ({ database, name }: { database: string; name: string }): string => `${database}.${name}`
const under = (path: string, name: string): string => (path ? `${path}.${name}` : name)

/** A member may have been given a rule of its own since it was previewed. */
export function placeOf(task: Task, { rule, own }: PreviewMember): number {
  const same = ({ from, source }: Rule): boolean => from === own?.from && String(source) === String(own?.source)
  return Math.max(rule, own ? task.tables.findLastIndex(same) : -1)
}

export function blocksOf(task: Task, { members, index }: Pick<Preview, 'members' | 'index'>): Block[] {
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
    add({ key: `${n}`, member, rule, place, at: [], shape: rule, schema, label, depth: 0, path: '', view: index?.view })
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
      included: options.value !== undefined || ((allowed?.has(name) ?? true) && !denied.has(name)),
      path: under(block.path, options.name ?? column?.name ?? entry),
    }
  }
  const columns = (block.schema?.columns ?? []).map((column) =>
    line(entries.get(column.name.toLowerCase()) ?? column.name, column),
  )
  const claimed = new Set(columns.map(({ entry }) => entry))
  const computed = Object.keys(fields).filter((entry) => !claimed.has(entry) && fields[entry]?.value !== undefined)
  return [...columns, ...computed.map((entry) => line(entry))]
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

/** The `include` and `exclude` that copy, or leave out, these columns. An allow list stays an allow list. */
export function withColumns(shape: Shape, columns: string[], copy: boolean): Pick<Shape, 'include' | 'exclude'> {
  const named = new Set(columns.map((name) => name.toLowerCase()))
  const without = (list: string[] = []): string[] => list.filter((name) => !named.has(name.toLowerCase()))
  const include = shape.include && [...without(shape.include), ...(copy ? columns : [])]
  const exclude = [...without(shape.exclude), ...(copy || include ? [] : columns)]
  return { include, exclude: exclude.length ? exclude : undefined }
}
