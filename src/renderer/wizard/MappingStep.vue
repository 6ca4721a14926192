<script setup lang="ts">
import { ChevronLeft, ChevronRight, LoaderCircle, Table2 } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import type { Focus, OutlineIndex, Task } from '../../engine/api'
import EmptyState from '../components/EmptyState.vue'
import IconButton from '../components/IconButton.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { targetCan } from '../engine-client/capabilities'
import { formatCount } from '../format'
import MappingVisualiser from '../mapping/MappingVisualiser.vue'
import { labelOf } from '../mapping/rows'
import { indexNoun } from '../mapping/vocabulary'
import { useWizard } from './context'
import IndexPicker from './IndexPicker.vue'
import SearchDefaults from './SearchDefaults.vue'
import { tableKey } from './selection'

const MOST_SUGGESTIONS = 500
const { task, step, focus, selection } = useWizard()
const noun = computed(() => indexNoun(task.value.target?.kind))
const failure = computed(() => selection.listing.problem ?? selection.problem.value)
/** Counts the indices shown, since a name is no identity here: it can be edited. */
const visit = ref(0)

const firstOf = ({ parts: [part] }: OutlineIndex): Focus => ({
  rule: part!.rule,
  source: part!.source,
  table: part!.tables[0],
})
const order = new Intl.Collator('en', { numeric: true }).compare
const indices = computed(() =>
  (selection.outline.value?.indices ?? []).toSorted((one, other) => order(one.name, other.name)),
)

const at = computed(() => {
  const { rule, source = '', table } = focus.value ?? {}
  const placed = (table && selection.placements.value.get(tableKey(source, table))) || []
  const name = (placed.find((one) => one.rule === rule) ?? placed[0])?.index
  return indices.value.findIndex((index) =>
    table ? index.name === name : index.parts.some((part) => part.rule === rule),
  )
})

const joinable = computed(() => {
  const { source = '', table } = focus.value ?? {}
  const tables = selection.listing.value?.get(source) ?? []
  return tables
    .filter(({ database }) => !table || database === table.database)
    .slice(0, MOST_SUGGESTIONS)
    .map(labelOf)
})

function show(index: OutlineIndex | undefined): void {
  focus.value = index && firstOf(index)
  visit.value++
}

if (at.value < 0) focus.value = undefined
watch(indices, () => focus.value ?? show(indices.value[0]), { immediate: true })
</script>

<template>
  <div class="mapping-step">
    <template v-if="focus">
      <div class="row switcher">
        <IndexPicker :indices="indices" :current="indices[at]" :noun="noun[0]" @pick="show" />
        <template v-if="indices.length > 1">
          <IconButton :icon="ChevronLeft" :label="`Previous ${noun[0]}`" @click="show(indices.at(at - 1))" />
          <span class="small muted num nowrap"
            >{{ at < 0 ? '–' : formatCount(at + 1) }} of {{ formatCount(indices.length) }}</span
          >
          <IconButton
            :icon="ChevronRight"
            :label="`Next ${noun[0]}`"
            @click="show(indices[(at + 1) % indices.length])"
          />
        </template>
        <span class="grow small muted truncate hint"
          >Every column has a proposed field. Click one to change it, or go straight on.</span
        >
      </div>
      <SearchDefaults v-if="targetCan(task.target).search" />
      <MappingVisualiser
        :key="visit"
        class="grow"
        :model-value="task as Task"
        :focus="focus"
        :tables="joinable"
        @update:model-value="task = $event"
      />
    </template>
    <ProblemNote v-else-if="failure" :problem="failure">
      <NButton size="small" :loading="selection.listing.busy" @click="selection.listing.run()">Try again</NButton>
    </ProblemNote>
    <p v-else-if="!selection.outline.value" class="row grow waiting muted" role="status">
      <LoaderCircle :size="16" class="spin" />Listing tables…
    </p>
    <div v-else class="card row grow waiting">
      <EmptyState
        :icon="Table2"
        title="Nothing to map yet"
        :text="selection.outline.value.problems[0]?.message ?? 'The patterns of this task match no table today.'"
      >
        <NButton @click="step = 'tables'">Back to the tables</NButton>
      </EmptyState>
    </div>
  </div>
</template>

<style scoped>
.mapping-step {
  display: flex;
  flex: 1;
  flex-direction: column;
  gap: 10px;
  min-height: 0;
  padding: 0 var(--gutter) 14px;
}
.switcher {
  gap: 4px;
}
.hint {
  text-align: right;
}
.waiting {
  justify-content: center;
}
</style>
