<script setup lang="ts">
import { LoaderCircle, RefreshCw, Search, SearchX } from '@lucide/vue'
import { NButton, NInput } from 'naive-ui'
import { computed, onMounted, ref, useTemplateRef } from 'vue'
import type { TableSummary } from '../../../engine/api'
import EmptyState from '../../components/EmptyState.vue'
import IconButton from '../../components/IconButton.vue'
import NoticeBox from '../../components/NoticeBox.vue'
import ProblemNote from '../../components/ProblemNote.vue'
import SegmentedChoice from '../../components/SegmentedChoice.vue'
import { formatBytes, formatCompact, plural } from '../../format'
import { useWizard } from '../context'
import { tableKey } from '../selection'
import BulkDialog from './BulkDialog.vue'
import RuleList from './RuleList.vue'
import TableTree from './TableTree.vue'
import { searchFor, sortTables, treeOf } from './tree'

const { task, step, selection } = useWizard()
const { listing, sizes, measured, placements } = selection

const SHOWS = [
  { value: 'all', label: 'All' },
  { value: 'chosen', label: 'Chosen' },
  { value: 'special', label: 'With a filter or id' },
] as const
const show = ref<(typeof SHOWS)[number]['value']>('all')
const search = ref('')
const bulk = ref(false)
const searchBox = useTemplateRef('searchBox')
const tree = useTemplateRef('tree')
const rules = useTemplateRef('rules')
onMounted(() => searchBox.value?.focus())

type BySource = [source: string, tables: TableSummary[]][]
const narrow = (all: BySource, keep: (table: TableSummary, source: string) => boolean): BySource =>
  all.map(([source, tables]) => [source, tables.filter((table) => keep(table, source))])
const isChosen = (table: TableSummary, source: string): boolean => placements.value.has(tableKey(source, table))
const isSpecial = (table: TableSummary, source: string): boolean =>
  !!placements.value
    .get(tableKey(source, table))
    ?.some(({ rule }) => task.value.tables[rule]?.where ?? task.value.tables[rule]?.id)

const sorted = computed((): BySource =>
  [...(measured.value ?? listing.value ?? [])].map(([source, tables]) => [source, sortTables(tables)]),
)
const narrowed = computed(() => search.value.trim() !== '' || show.value !== 'all')
const shown = computed(() => {
  const found = search.value.trim() ? narrow(sorted.value, searchFor(search.value)) : sorted.value
  return show.value === 'all' ? found : narrow(found, show.value === 'chosen' ? isChosen : isSpecial)
})
const nodes = computed(() =>
  shown.value.filter(([, tables]) => tables.length).map(([source, tables]) => treeOf(source, tables)),
)
const chosen = computed(() => new Set(narrow(sorted.value, isChosen).flatMap(([, tables]) => tables)))
const editable = computed(() =>
  narrow(shown.value, (table) => chosen.value.has(table)).filter(([, tables]) => tables.length),
)
const editableCount = computed(() => editable.value.reduce((sum, [, tables]) => sum + tables.length, 0))

const summary = computed(() => {
  const tables = [...chosen.value]
  const total = (of: 'rows' | 'bytes'): number => tables.reduce((sum, table) => sum + table[of], 0)
  if (tables.length === 0) return selection.outline.value ? 'No tables chosen' : ''
  const size = measured.value ? ` · about ${formatCompact(total('rows'))} rows · ${formatBytes(total('bytes'))}` : ''
  return `${plural(tables.length, 'table')} chosen${size}`
})
const pattern = computed(() => {
  const text = search.value.trim()
  return text.includes('*') ? (text.includes('.') ? text : `*.${text}`) : undefined
})
</script>

<template>
  <div class="tables-step">
    <section class="card browser" aria-label="Tables of the source">
      <div class="row bar">
        <NInput
          ref="searchBox"
          v-model:value="search"
          class="grow"
          placeholder="Search, or type a pattern such as shop.orders_*"
          clearable
          :input-props="{ 'aria-label': 'Search tables', spellcheck: false }"
          @keydown.down.prevent="tree?.focus()"
        >
          <template #prefix><Search :size="14" class="muted" /></template>
        </NInput>
        <NButton v-if="pattern" @click="rules?.add({ from: pattern })">Add as a pattern</NButton>
        <SegmentedChoice v-else v-model="show" label="Tables to show" :options="SHOWS" />
        <IconButton :icon="RefreshCw" label="List the tables again" :disabled="listing.busy" @click="listing.run()" />
      </div>

      <div v-if="listing.problem" class="card-body grow">
        <ProblemNote :problem="listing.problem">
          <NButton size="small" @click="step = 'connections'">Connections</NButton>
          <NButton size="small" :loading="listing.busy" @click="listing.run()">Try again</NButton>
        </ProblemNote>
      </div>
      <p v-else-if="!listing.value" class="row grow waiting muted" role="status">
        <LoaderCircle :size="16" class="spin" />Listing tables…
      </p>
      <TableTree v-else-if="nodes.length" ref="tree" :nodes="nodes" :narrowed="narrowed" />
      <div v-else class="row grow waiting">
        <EmptyState
          v-if="narrowed"
          :icon="SearchX"
          title="No table matches"
          text="Change the search, or show all tables."
        />
        <EmptyState
          v-else
          :icon="SearchX"
          title="No tables to read"
          text="The server has none, or this user may not see them."
        />
      </div>

      <ProblemNote v-if="selection.problem.value" class="failure" :problem="selection.problem.value" />
      <NoticeBox v-else-if="sizes.problem" class="failure" tone="warn" title="The sizes of the tables are not known">
        {{ sizes.problem.message }}
        <template #actions><NButton size="small" @click="sizes.run()">Try again</NButton></template>
      </NoticeBox>
      <div class="row bar foot">
        <span class="grow truncate small" role="status">{{ summary }}</span>
        <NButton size="small" :disabled="!editableCount" @click="bulk = true">
          Edit {{ editableCount ? plural(editableCount, 'table') : 'in bulk' }}…
        </NButton>
      </div>
    </section>

    <RuleList ref="rules" />
    <BulkDialog v-if="bulk" :tables="editable" :count="editableCount" @close="bulk = false" />
  </div>
</template>

<style scoped>
.tables-step {
  display: grid;
  flex: 1;
  grid-template-columns: minmax(0, 1fr) clamp(260px, 28%, 400px);
  grid-template-rows: minmax(0, 1fr);
  gap: 12px;
  min-height: 0;
  padding: 0 var(--gutter) 14px;
}
.browser {
  display: flex;
  flex-direction: column;
  overflow: hidden;
}
.bar {
  flex: none;
  height: 50px;
  padding: 0 9px;
  border-bottom: 1px solid var(--border);
}
.foot {
  height: 44px;
  padding-left: 14px;
  border-top: 1px solid var(--border);
  border-bottom: 0;
}
.waiting {
  justify-content: center;
}
.failure {
  margin: 10px;
}
</style>
