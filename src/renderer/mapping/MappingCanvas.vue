<script setup lang="ts">
import { computed, nextTick, onBeforeUnmount, onMounted, ref, useTemplateRef, watch } from 'vue'
import { useMapping, type Opened } from './context'
import FieldCell from './FieldCell.vue'
import { linksOf } from './links'
import MappingLinks from './MappingLinks.vue'
import type { MapRow } from './rows'
import SourceCell from './SourceCell.vue'

const props = defineProps<{ rows: MapRow[]; folded: ReadonlySet<string> }>()
defineEmits<{ fold: [block: string] }>()

/** Pixels: drawn beyond the view, left of the cards, and between them. */
const [SPARE, EDGE, GUTTER] = [150, 28, 84]
const { opened, pointed, fields } = useMapping()
const viewport = useTemplateRef('viewport')
const top = ref(0)
const height = ref(800)
/** The one row whose controls are in the Tab order; the arrow keys move it. */
const current = ref<string>()

const from = computed(() => top.value - SPARE)
const to = computed(() => top.value + height.value + SPARE)
const bottom = (row?: MapRow): number => (row ? row.top + row.height : 0)
const currentRow = computed(() => props.rows.find(({ key }) => key === current.value) ?? props.rows[0])
const visible = computed(() =>
  props.rows.filter((row) => (bottom(row) >= from.value && row.top <= to.value) || row === currentRow.value),
)
const links = computed(() => linksOf(props.rows, fields.value))
const cards = computed(() => {
  const spans = new Map<string, { top: number; height: number }>()
  for (const row of props.rows) {
    const start = spans.get(row.block.key)?.top ?? row.top
    if (row.kind !== 'computed' && row.kind !== 'made')
      spans.set(row.block.key, { top: start, height: bottom(row) - start })
  }
  return spans
})
const box = (span: { top: number; height: number }): Record<string, string> => ({
  top: `${span.top}px`,
  height: `${span.height}px`,
})

function open(row: MapRow): void {
  const panels: Record<MapRow['kind'], Opened['panel']> = {
    table: row.block.embed ? 'embed' : 'index',
    id: 'id',
    column: 'field',
    computed: 'field',
    made: 'field',
  }
  opened.value = { panel: panels[row.kind], key: row.key }
}

/** A click on a name edits it in place, and takes an open panel along without opening one. */
function click(row: MapRow, event: MouseEvent): void {
  if (opened.value || !(event.target instanceof HTMLInputElement)) open(row)
}

function reveal(row?: MapRow): void {
  const view = viewport.value
  if (!row || !view) return
  view.scrollTop = Math.max(Math.min(view.scrollTop, row.top), bottom(row) + 32 - view.clientHeight)
}

async function step(by: number, event: KeyboardEvent): Promise<void> {
  const source = event.target as HTMLElement
  if (source instanceof HTMLSelectElement) return
  event.preventDefault()
  let at = props.rows.indexOf(currentRow.value!) + by
  for (at = Math.max(0, Math.min(at, props.rows.length - 1)); props.rows[at]; at += Math.sign(by)) {
    current.value = props.rows[at]!.key
    await nextTick()
    const line = viewport.value?.querySelector('.line.current')
    const stop = line?.querySelector<HTMLElement>(`[data-stop="${source.dataset.stop}"]`)
    const control = stop ?? line?.querySelector<HTMLElement>('[data-stop]')
    if (control) return control.focus()
  }
}

const revealOpened = (): void => reveal(props.rows.find(({ key }) => key === opened.value?.key))
// The view shrinks as the panel under it grows.
const observer = new ResizeObserver(() => {
  height.value = viewport.value?.clientHeight ?? 0
  if (opened.value?.panel === 'field') revealOpened()
})
onMounted(() => observer.observe(viewport.value!))
onBeforeUnmount(() => observer.disconnect())
watch(opened, revealOpened, { flush: 'post' })

// A table that has just been joined comes into view.
watch(
  () => [...cards.value.keys()],
  (now, before) => {
    const joined = opened.value?.panel === 'join' && now.find((key) => !before.includes(key))
    if (joined) viewport.value!.scrollTop = cards.value.get(joined)!.top - viewport.value!.clientHeight / 3
  },
  { flush: 'post' },
)
</script>

<template>
  <div ref="viewport" class="viewport" @scroll.passive="top = viewport!.scrollTop" @wheel.passive="pointed = undefined">
    <div
      class="canvas"
      :style="{ height: `${bottom(rows.at(-1))}px`, '--edge': `${EDGE}px`, '--between': `${GUTTER}px` }"
    >
      <MappingLinks :links="links.beside" :width="EDGE" :from="from" :to="to" brackets />
      <div class="side"><div v-for="[key, span] in cards" :key="key" class="card" :style="box(span)" /></div>
      <MappingLinks :links="links.across" :width="GUTTER" :from="from" :to="to" />
      <div class="card" />
      <div
        role="list"
        class="lines"
        aria-label="Columns and their fields. The arrow keys move between them."
        @keydown.down="step(1, $event)"
        @keydown.up="step(-1, $event)"
        @keydown.page-down="step(15, $event)"
        @keydown.page-up="step(-15, $event)"
        @pointerleave="pointed = undefined"
      >
        <div
          v-for="row in visible"
          :key="row.key"
          role="listitem"
          class="line"
          :class="{
            current: row === currentRow,
            open: row.key === opened?.key && ['field', 'id', 'embed'].includes(opened.panel),
          }"
          :style="box(row)"
          :data-field="row.path"
          @click="click(row, $event)"
          @focusin="current = row.key"
          @pointermove="pointed = row.key"
        >
          <SourceCell
            class="left"
            :row="row"
            :tabindex="row === currentRow ? 0 : -1"
            :folded="folded.has(row.block.key)"
            @fold="$emit('fold', row.block.key)"
          />
          <FieldCell
            class="right"
            :row="row"
            :tabindex="row === currentRow ? 0 : -1"
            :first="row === rows[0]"
            @open="open(row)"
          />
        </div>
      </div>
    </div>
  </div>
</template>

<style scoped>
.viewport {
  overflow: auto;
  background: var(--sunken);
}
.canvas,
.line {
  display: grid;
  grid-template-columns: var(--edge) minmax(170px, 1fr) var(--between) minmax(220px, 1.15fr);
}
.canvas {
  position: relative;
  max-width: 1000px;
  margin: 16px auto;
  border-right: 14px solid transparent;
}
.side {
  position: relative;
}
.side > .card,
.line,
.lines {
  position: absolute;
  inset: 0;
}
.left {
  grid-column: 2;
}
.right {
  grid-column: 4;
}
.line :deep(.cell) {
  display: flex;
  align-items: center;
  min-width: 0;
  margin: 0 1px;
  cursor: default;
}
.line :deep(.cell.left) {
  gap: 7px;
  padding: 0 12px;
}
.line :deep(.cell.head) {
  margin-top: 1px;
  border-radius: 7px 7px 0 0;
  box-shadow: 0 1px 0 var(--border);
}
.line :deep(.cell.left.head) {
  gap: 5px;
  padding-left: 6px;
}
.line:hover :deep(.cell) {
  background: var(--bg);
}
.line.open :deep(.cell) {
  background: var(--accent-soft);
}
.line :deep(.bare) {
  display: flex;
  align-items: center;
  justify-content: center;
  min-width: 24px;
  height: 24px;
  padding: 0;
  border: 0;
  border-radius: 5px;
  background: none;
  font: inherit;
  cursor: pointer;
}
.line :deep(.bare:not(.toned)) {
  color: var(--text-3);
}
.line :deep(.bare.filter) {
  justify-content: flex-start;
}
.line :deep(.bare:not(.filter):hover) {
  background: var(--hover);
}
.line:not(:hover, :focus-within, .open) :deep(.more) {
  opacity: 0;
}
.line :deep([type='checkbox']) {
  flex: none;
  width: 14px;
  height: 14px;
  margin: 0;
  accent-color: var(--accent);
}
</style>
