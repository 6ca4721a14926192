import { computed, ref, type ComputedRef, type Ref } from 'vue'
import type { DesignProblem, Task } from '../../engine/api'
import type { Mapping } from './context'
import type { LivePreview } from './live-preview'
import { freeName, setIn, startsWith, type Path } from './paths'
import { blocksOf, placeOf, rowsOf, sameName, withColumns, type Block, type MapRow } from './rows'

/** The task's `views` with one index's entry replaced. */
export function withView(views: string | undefined, from: string, to: string, key?: string[]): string | undefined {
  const others = (views ?? '')
    .split(';')
    .map((entry) => entry.trim())
    .filter((entry) => entry && ![from, to].includes(entry.split('[')[0]!.trim()))
  return [...others, ...(key ? [`${to}[${key.join(',')}]`] : [])].join('; ') || undefined
}

/**
 * Sets values in a block. Unless `wholePattern`, a table that came by a pattern first gets a copy of the pattern's rule,
 * so that the other tables stay as they are.
 */
export function withChanges(task: Task, block: Block, changes: [Path, unknown][], wholePattern = false): Task {
  const { member, at } = block
  const shared = member.own && !wholePattern && placeOf(task, member) === member.rule
  let rule = task.tables[placeOf(task, member)]!
  if (shared) rule = { ...rule, except: undefined, only: undefined, ...member.own }
  for (const [path, value] of changes) rule = setIn(rule, [...at, ...path], value)
  return setIn(task, ['tables', shared ? task.tables.length : placeOf(task, member)], rule)
}

type Editing = Pick<Mapping, 'edit' | 'patch' | 'copy' | 'rename' | 'refusal' | 'setIndex' | 'faultAt'> & {
  blocks: ComputedRef<Block[]>
}

const changesOf = (keys: object): [Path, unknown][] => Object.entries(keys).map(([key, value]) => [[key], value])

export function useEditing(task: Ref<Task>, { preview, fields }: LivePreview, wholePattern: Ref<boolean>): Editing {
  const blocks = computed(() => blocksOf(task.value, preview.value ?? { members: [] }))
  const refusal = ref<string>()
  function apply(block: Block, changes: [Path, unknown][], base = task.value): void {
    refusal.value = undefined
    task.value = withChanges(base, block, changes, wholePattern.value)
  }

  /** The fields that share one object with the block's: in a data view, those of every table. */
  function neighboursOf(block: Block): MapRow[] {
    const merged = (other: Block): boolean => other.key === block.key || (!!block.view && !block.embed && !other.embed)
    return rowsOf(blocks.value).filter((row) => row.entry && row.included && !row.joins && merged(row.block))
  }
  const nameOf = ({ key, options, column, entry, block }: MapRow): string => {
    const field = fields.value.get(key)
    const given = field?.named === false ? field.path.slice(block.path ? block.path.length + 1 : 0) : undefined
    return options.name ?? given ?? column?.name ?? entry
  }

  /** In a view the first table with a column gets its name. The others keep theirs when that column goes. */
  function withNamesKept(block: Block, columns: string[]): Task {
    return neighboursOf(block)
      .filter((row) => row.block.key !== block.key && columns.some((name) => sameName(name, row.entry)))
      .filter((row) => !sameName(nameOf(row), row.entry))
      .reduce((next, row) => withChanges(next, row.block, [[['fields', row.entry, 'name'], nameOf(row)]]), task.value)
  }

  function copy(block: Block, columns: string[], copied: boolean, more = {}): void {
    const changes = changesOf({ ...withColumns(block.shape, columns, copied), ...more })
    const others = neighboursOf(block).filter((row) => row.block.key !== block.key)
    const taken = others.map(nameOf)
    const coming = rowsOf([{ ...block, parent: undefined }]).filter(
      ({ entry, included, options }) =>
        copied && !included && !options.name && columns.some((one) => sameName(one, entry)),
    )
    for (const { entry } of coming.filter(({ entry }) => taken.includes(entry) && !block.view?.includes(entry))) {
      changes.push([['fields', entry, 'name'], freeName(`${block.schema?.name}_${entry}`, taken)])
    }
    apply(block, changes, copied ? task.value : withNamesKept(block, columns))
  }

  function rename(row: MapRow, name: string | undefined): void {
    const holder = neighboursOf(row.block).find((other) => other.key !== row.key && nameOf(other) === name)
    // A computed field may take the place of a plain column of its own table.
    const replaces = row.options.value !== undefined && holder?.block.key === row.block.key && holder.kind === 'column'
    const refused = holder && !replaces
    apply(
      row.block,
      [[['fields', row.entry, 'name'], refused ? undefined : name]],
      withNamesKept(row.block, [row.entry]),
    )
    if (refused)
      refusal.value = `Another field is named ${name}, so ${row.entry} keeps its name. Rename that one first.`
  }

  function setIndex(name: string | undefined, view: string[] | undefined): void {
    const roots = blocks.value.filter(({ embed }) => !embed)
    const before = preview.value?.index?.name
    // Without a name, tables that are merged would fall apart, and a query would have no index.
    if (!name && roots.some(({ member, rule }) => roots.length > 1 || member.shards > 1 || rule.querySql)) return
    let next = task.value
    if (name !== before) for (const root of roots) next = withChanges(next, root, [[['to'], name]])
    // Very many rules of one index are not all drawn.
    if (name && before)
      next = { ...next, tables: next.tables.map((rule) => (rule.to === before ? { ...rule, to: name } : rule)) }
    if (name && before) next = setIn(next, ['views'], withView(next.views, before, name, view))
    task.value = next
  }

  const faultAt = (block: Block, path: Path): DesignProblem | undefined =>
    preview.value?.problems.find(
      (fault) => fault.rule === block.member.rule && startsWith(fault.path ?? [], [...block.at, ...path]),
    )

  return {
    blocks,
    edit: (block, path, value) => apply(block, [[path, value]]),
    patch: (block, changes) => apply(block, changesOf(changes)),
    copy,
    rename,
    refusal,
    setIndex,
    faultAt,
  }
}
