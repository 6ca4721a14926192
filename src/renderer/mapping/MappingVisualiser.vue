<script setup lang="ts">
import { LoaderCircle } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, provide, ref, shallowRef, watch } from 'vue'
import type { Focus, Task } from '../../engine/api'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import ProblemNote from '../components/ProblemNote.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import { MAPPING, type Opened } from './context'
import DefinitionPane from './DefinitionPane.vue'
import { useEditing } from './editing'
import { LINK_KINDS } from './links'
import { useLivePreview } from './live-preview'
import MappingCanvas from './MappingCanvas.vue'
import MappingToolbar from './MappingToolbar.vue'
import CodePanel from './panels/CodePanel.vue'
import EmbedPanel from './panels/EmbedPanel.vue'
import FieldPanel from './panels/FieldPanel.vue'
import FilterPanel from './panels/FilterPanel.vue'
import IdPanel from './panels/IdPanel.vue'
import IndexPanel from './panels/IndexPanel.vue'
import JoinPanel from './panels/JoinPanel.vue'
import ProblemStrip from './ProblemStrip.vue'
import { rowsOf } from './rows'
import SamplePane from './SamplePane.vue'

/** Shows the index that `focus` goes into. `tables` are those that a join may name, as database.table. */
const props = defineProps<{ focus: Focus; tables: string[] }>()
const task = defineModel<Task>({ required: true })

const VIEWS = [
  { value: 'sample', label: 'Live preview' },
  { value: 'definition', label: 'Raw mapping' },
] as const
const view = ref<(typeof VIEWS)[number]['value']>('sample')
const sampleRow = ref<number | string>(0)
const search = ref('')
const wholePattern = ref(false)
const folded = shallowRef<ReadonlySet<string>>(new Set())
const opened = shallowRef<Opened>()
const pointed = ref<string>()
/** Whose rows are sampled: the member that was last worked on. */
const sampled = shallowRef(props.focus)

const live = useLivePreview(() => ({ task: task.value, focus: sampled.value, row: sampleRow.value }))
const { preview, failure, busy } = live
const { blocks, ...editing } = useEditing(task, live, wholePattern)
provide(MAPPING, { ...live, ...editing, task, opened, pointed })

const everyRow = computed(() => rowsOf(blocks.value))
const rows = computed(() =>
  folded.value.size || search.value ? rowsOf(blocks.value, folded.value, search.value) : everyRow.value,
)
const openRow = computed(() => everyRow.value.find(({ key }) => key === opened.value?.key))
const litRow = computed(() => rows.value.find(({ key }) => key === pointed.value) ?? openRow.value)
const root = computed(
  () => blocks.value.find(({ member }) => member === openRow.value?.block.member) ?? blocks.value[0],
)
const pattern = computed(() =>
  root.value?.member.own && root.value.place === root.value.member.rule ? root.value.rule.from : undefined,
)
const scopes = computed(() => [
  { value: false, label: 'Edit only this table' },
  { value: true, label: `Edit all of ${pattern.value}` },
])

watch(
  () => openRow.value?.block.key.split('.')[0],
  (member) => {
    if (member === undefined || preview.value?.members.length === 1) return
    const {
      place,
      schema,
      rule,
      member: { source },
    } = root.value!
    const table = rule.querySql ? undefined : schema && { database: schema.database, name: schema.name }
    sampled.value = { rule: place, source, table }
  },
)

function fold(key: string): void {
  const next = new Set(folded.value)
  if (!next.delete(key)) next.add(key)
  folded.value = next
}

function nextRow(): void {
  view.value = 'sample'
  sampleRow.value = typeof sampleRow.value === 'number' ? (sampleRow.value + 1) % (preview.value?.samples || 1) : 0
}
</script>

<template>
  <div class="visualiser" :class="{ raw: view === 'definition' }" :aria-busy="busy">
    <div class="card board">
      <template v-if="root">
        <MappingToolbar v-model:search="search" :block="root" :blocks="blocks" />
        <MappingCanvas class="grow" :rows="rows" :folded="folded" @fold="fold" />
      </template>
      <div v-else class="grow waiting muted" role="status">
        <template v-if="busy"><LoaderCircle :size="16" class="spin" />Reading the table…</template>
      </div>
      <ProblemNote v-if="failure" class="failure" :problem="failure">
        <NButton size="small" :loading="busy" @click="live.ask">Try again</NButton>
      </ProblemNote>
      <ProblemStrip :blocks="blocks" :rows="everyRow" />

      <template v-if="opened && openRow">
        <FieldPanel v-if="opened.panel === 'field'" :key="`field ${opened.key}`" :row="openRow" />
        <FilterPanel v-else-if="opened.panel === 'filter'" :key="`filter ${opened.key}`" :block="openRow.block" />
        <IdPanel v-else-if="opened.panel === 'id'" :key="`id ${opened.key}`" :block="openRow.block" />
        <EmbedPanel
          v-else-if="opened.panel === 'embed'"
          :key="`embed ${opened.key}`"
          :block="openRow.block"
          :tables="tables"
        />
        <JoinPanel
          v-else-if="opened.panel === 'join'"
          :key="`join ${opened.key}`"
          :block="openRow.block"
          :tables="tables"
        />
        <CodePanel
          v-else-if="opened.panel === 'code'"
          :key="`code ${opened.key}`"
          :block="openRow.block"
          @next="nextRow"
        />
        <IndexPanel v-else :block="blocks[0]!" />
      </template>
      <div v-else-if="root" class="row legend small muted">
        <span v-for="({ label, colour }, kind) in LINK_KINDS" :key="kind" class="row key">
          <i :class="kind" :style="{ color: colour }" />{{ label }}
        </span>
        <span class="grow" />
        <ChoiceSelect
          v-if="pattern"
          v-model="wholePattern"
          class="scope"
          size="small"
          :options="scopes"
          aria-label="What edits apply to"
        />
      </div>
    </div>

    <section class="card side" aria-label="Preview">
      <div class="row tabs">
        <SegmentedChoice v-model="view" label="Preview" :options="VIEWS" />
        <span class="grow" />
        <LoaderCircle v-if="busy" :size="14" class="spin muted late" />
      </div>
      <SamplePane v-if="view === 'sample'" v-model:row="sampleRow" :lit="litRow" />
      <DefinitionPane v-else :block="blocks[0]" />
    </section>
  </div>
</template>

<style scoped>
.visualiser {
  display: grid;
  grid-template-columns: minmax(0, 1fr) clamp(280px, 30%, 460px);
  grid-template-rows: minmax(0, 1fr);
  gap: 12px;
  min-height: 0;
}
.visualiser.raw {
  grid-template-columns: minmax(0, 1fr) clamp(280px, 38%, 620px);
}
.board,
.side {
  display: flex;
  flex-direction: column;
  overflow: hidden;
}
.waiting {
  display: flex;
  align-items: center;
  justify-content: center;
  gap: 8px;
}
.failure {
  margin: 10px;
}
.tabs {
  flex: none;
  height: 44px;
  padding: 0 14px 0 8px;
  border-bottom: 1px solid var(--border);
}
.legend {
  flex: none;
  gap: 12px;
  height: 38px;
  padding: 0 5px 0 16px;
  border-top: 1px solid var(--border);
}
.key {
  gap: 5px;
  font-size: 11.5px;
}
.key i {
  width: 16px;
  border-top: 2px solid;
}
.key .join {
  border-top-style: dashed;
}
.key .id {
  border-top-style: dotted;
}
.scope {
  max-width: 180px;
}
/* A quick answer shows no spinner at all. */
.late {
  animation:
    spin 1.4s linear infinite,
    appear 0.4s steps(1, end);
}
@keyframes appear {
  from {
    opacity: 0;
  }
}
</style>
