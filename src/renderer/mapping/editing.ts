import { computed, type ComputedRef, type Ref } from 'vue'
import type { DesignProblem, Preview, Task } from '../../engine/api'
import type { Mapping } from './context'
import { setIn, startsWith, type Path } from './paths'
import { blocksOf, placeOf, type Block } from './rows'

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
  if (shared) rule = { ...rule, except: undefined, ...member.own }
  for (const [path, value] of changes) rule = setIn(rule, [...at, ...path], value)
  return setIn(task, ['tables', shared ? task.tables.length : placeOf(task, member)], rule)
}

type Editing = Pick<Mapping, 'edit' | 'patch' | 'setIndex' | 'faultAt'> & { blocks: ComputedRef<Block[]> }

export function useEditing(task: Ref<Task>, preview: Ref<Preview | undefined>, wholePattern: Ref<boolean>): Editing {
  const blocks = computed(() => blocksOf(task.value, preview.value ?? { members: [] }))
  const apply = (block: Block, changes: [Path, unknown][]): void =>
    void (task.value = withChanges(task.value, block, changes, wholePattern.value))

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
    patch: (block, changes) =>
      apply(
        block,
        Object.entries(changes).map(([key, value]) => [[key], value]),
      ),
    setIndex,
    faultAt,
  }
}
