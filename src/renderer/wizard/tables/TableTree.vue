<script setup lang="ts">
import { computed, nextTick, ref, shallowRef, useId, useTemplateRef, watch, type ComponentPublicInstance } from 'vue'
import type { SelectionEdit } from '../../../engine/api'
import VirtualRows from '../../components/VirtualRows.vue'
import { useWizard } from '../context'
import { tableKey } from '../selection'
import { passedOverIn } from './passed-over'
import { linesOf, type TreeNode } from './tree'
import TreeRow from './TreeRow.vue'

/** `narrowed`: the nodes hold only the tables that a search found, so a database stands for just those. */
const props = defineProps<{ nodes: TreeNode[]; narrowed: boolean }>()

const ROW_HEIGHT = 30
const { selection } = useWizard()
const id = useId()
const list = useTemplateRef<ComponentPublicInstance>('list')
const cursor = ref(0)
/** The nodes that the user has opened or closed. */
const turned = shallowRef(new Map<string, boolean>())

const lines = computed(() => {
  const onlyDatabase = props.nodes.flatMap(({ children }) => children).length === 1
  const unasked = ({ kind }: TreeNode): boolean =>
    kind === 'server' || (kind === 'database' && (props.narrowed || onlyDatabase))
  return linesOf(props.nodes, (node) => turned.value.get(node.key) ?? unasked(node))
})
watch(
  () => props.narrowed,
  () => ([turned.value, cursor.value] = [new Map(), 0]),
)

watch(lines, ({ length }) => (cursor.value = Math.min(cursor.value, length - 1)))

// A row that has been scrolled away is not drawn, so it cannot be named as the active one.
const inView = shallowRef({ first: 0, last: 10 })
const cursorInView = computed(() => cursor.value >= inView.value.first && cursor.value <= inView.value.last)

function noteView(): void {
  const { scrollTop, clientHeight } = list.value?.$el as HTMLElement
  inView.value = { first: Math.floor(scrollTop / ROW_HEIGHT), last: (scrollTop + clientHeight) / ROW_HEIGHT }
}

function expand(node: TreeNode, open: boolean): void {
  turned.value = new Map(turned.value).set(node.key, open)
}

function toggle(node: TreeNode): void {
  const { kind, source, label, tables } = node
  const { narrowed } = props
  void selection.edit((): SelectionEdit => {
    const refs = tables.map(({ database, name }) => ({ database, name }))
    const taken = tables.filter((table) => selection.placements.value.has(tableKey(source, table))).length
    const passedOver = passedOverIn(selection.outline.value)
    const passed = narrowed ? 0 : tables.filter((table) => passedOver.has(tableKey(source, table))).length
    if (taken > 0 && taken + passed === tables.length) return { kind: 'remove', source, tables: refs }
    if (kind === 'shards' && taken === 0) return { kind: 'merge', source, tables: refs }
    if (kind === 'table' || kind === 'shards' || narrowed || tables.every(({ view }) => view))
      return { kind: 'add', source, tables: refs }
    return { kind: 'add-all', source, database: kind === 'database' ? label : undefined }
  })
  if (kind === 'database' && tables.length <= 50 && !turned.value.has(node.key)) expand(node, true)
}

async function moveTo(line: number): Promise<void> {
  cursor.value = Math.max(0, Math.min(line, lines.value.length - 1))
  await nextTick()
  const view = list.value?.$el as HTMLElement
  const top = cursor.value * ROW_HEIGHT
  view.scrollTop = Math.max(Math.min(view.scrollTop, top), top + ROW_HEIGHT - view.clientHeight)
  noteView()
}

function press(event: KeyboardEvent): void {
  const line = lines.value[cursor.value]
  if (!line || event.target !== event.currentTarget) return
  const { node, open, level } = line
  const parent = (): number => lines.value.slice(0, cursor.value).findLastIndex((other) => other.level < level)
  const keys: Record<string, () => unknown> = {
    ArrowDown: () => moveTo(cursor.value + 1),
    ArrowUp: () => moveTo(cursor.value - 1),
    PageDown: () => moveTo(cursor.value + 15),
    PageUp: () => moveTo(cursor.value - 15),
    Home: () => moveTo(0),
    End: () => moveTo(Infinity),
    ArrowRight: () => (open ? moveTo(cursor.value + 1) : expand(node, true)),
    ArrowLeft: () => (open ? expand(node, false) : moveTo(parent())),
    ' ': () => toggle(node),
    Enter: () => toggle(node),
  }
  if (!keys[event.key]) return
  event.preventDefault()
  keys[event.key]!()
}

defineExpose({ focus: () => (list.value?.$el as HTMLElement | undefined)?.focus() })
</script>

<template>
  <div class="tree">
    <div class="heads small muted" aria-hidden="true">
      <span>Table</span><span>Goes to</span><span class="amount">Rows</span><span class="amount">Size</span>
    </div>
    <VirtualRows
      ref="list"
      v-slot="{ item, index }"
      class="rows"
      role="tree"
      label="Tables"
      aria-multiselectable="true"
      :aria-activedescendant="cursorInView ? `${id}-${cursor}` : undefined"
      :items="lines"
      :row-height="ROW_HEIGHT"
      @keydown="press"
      @scroll.passive="noteView"
    >
      <TreeRow
        :id="`${id}-${index}`"
        :line="item"
        :active="index === cursor"
        @pointerdown="cursor = index"
        @toggle="toggle(item.node)"
        @expand="expand(item.node, !item.open)"
      />
    </VirtualRows>
  </div>
</template>

<style scoped>
.tree {
  --columns: minmax(0, 5fr) minmax(0, 6fr) 40px 50px;
  display: flex;
  flex: 1;
  flex-direction: column;
  min-height: 0;
}
.heads {
  display: grid;
  grid-template-columns: var(--columns);
  gap: 10px;
  padding: 6px 14px 5px 6px;
  overflow: hidden;
  border-bottom: 1px solid var(--border);
  font-weight: 500;
}
.heads > :first-child {
  padding-left: 8px;
}
.amount {
  text-align: right;
}
.heads,
.rows {
  flex: none;
  scrollbar-gutter: stable;
}
.rows {
  flex: 1;
  min-height: 0;
  outline: none;
}
.rows:focus-visible :deep(.active) {
  border-radius: 4px;
  outline: 2px solid var(--accent);
  outline-offset: -2px;
}
</style>
