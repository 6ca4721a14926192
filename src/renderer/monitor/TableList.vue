<script setup lang="ts">
import { Layers, RotateCw, ScanSearch, Search } from '@lucide/vue'
import { computed, reactive, ref, shallowRef } from 'vue'
import { useRouter } from 'vue-router'
import { isLoaded, shareLoaded } from '../../common/progress'
import type { TableStatus, TaskSummary } from '../../engine/api'
import { taskRoute } from '../app/routes'
import ActionMenu, { type MenuItem } from '../components/ActionMenu.vue'
import ProgressBar from '../components/ProgressBar.vue'
import SearchInput from '../components/SearchInput.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import ToneBadge from '../components/ToneBadge.vue'
import VirtualRows from '../components/VirtualRows.vue'
import { targetCan } from '../engine-client/capabilities'
import { formatAgo, formatCount, formatDuration } from '../format'
import { useApp } from '../stores/app'
import ReloadDialog from '../tasks/ReloadDialog.vue'
import { useHealth } from '../tasks/use-health'
import type { Tone } from '../theme/tokens'
import InspectDialog from '../verification/InspectDialog.vue'
import RebuildDialog from './RebuildDialog.vue'
import { canRebuild, isGeneration, standbyLabels } from './rebuilds'

const props = defineProps<{ summary: TaskSummary }>()

const PHASES: Record<TableStatus['phase'], { label: string; tone: Tone }> = {
  waiting: { label: 'Waiting', tone: 'neutral' },
  loading: { label: 'Loading', tone: 'accent' },
  sweeping: { label: 'Sweeping', tone: 'accent' },
  following: { label: 'Following', tone: 'ok' },
  done: { label: 'Loaded', tone: 'ok' },
  paused: { label: 'Paused', tone: 'warn' },
}
const VIEWS = [
  { label: 'All', value: () => true },
  { label: 'Unfinished', value: (table: TableStatus) => !isLoaded(table) },
  { label: 'With problems', value: (table: TableStatus) => table.phase === 'paused' || table.rejects > 0 },
]

const app = useApp()
const router = useRouter()
const health = useHealth(() => props.summary.status)
const current = computed(() => health.value.current)
const standbys = computed(() => standbyLabels(props.summary))
const view = shallowRef(VIEWS[0]!.value)
const query = ref('')
const shown = computed(() => {
  const wanted = query.value.toLowerCase()
  const named = ({ label, index }: TableStatus) => !wanted || `${label} ${index}`.toLowerCase().includes(wanted)
  return props.summary.status.tables.filter((table) => view.value(table) && named(table))
})

/** While the task is not running, no table may claim to be. */
function phaseOf(table: TableStatus): { label: string; tone: Tone } {
  if (current.value || table.phase === 'paused' || table.phase === 'done') return PHASES[table.phase]
  return { label: isLoaded(table) ? 'Loaded' : table.rowsRead ? 'Partly loaded' : 'Waiting', tone: 'neutral' }
}

/** When the self-check had last compared the whole table. */
function comparedOf({ comparedAt, checkNote }: TableStatus): string {
  const { mode, limits } = props.summary.task
  if (comparedAt) return formatAgo(comparedAt, app.now)
  return mode === 'load' || limits?.selfCheckRowsPerSecond === 0 || checkNote ? '–' : 'Not yet'
}

const chosen = shallowRef<TableStatus>()
const dialogs = reactive({ inspect: false, reload: false, rebuild: false })

function menuOf(table: TableStatus): MenuItem[] {
  const opens = (dialog: keyof typeof dialogs) => () => ((chosen.value = table), (dialogs[dialog] = true))
  const search = () =>
    router.push({ path: taskRoute(props.summary.task.name, 'search'), query: { index: table.index } })
  return [
    ...(targetCan(props.summary.task.target).search ? [{ label: 'Search this index', icon: Search, run: search }] : []),
    { label: 'Inspect a row', icon: ScanSearch, run: opens('inspect') },
    { label: 'Reload this index', icon: RotateCw, run: opens('reload') },
    {
      label: 'Rebuild this index',
      icon: Layers,
      disabled: !canRebuild(props.summary, table.index),
      run: opens('rebuild'),
    },
  ]
}
</script>

<template>
  <section class="card" aria-label="Tables">
    <div class="card-head">
      <h2>Tables</h2>
      <span class="grow muted num">{{ formatCount(summary.status.tables.length) }}</span>
      <SegmentedChoice v-model="view" label="Tables to show" :options="VIEWS" />
      <SearchInput v-model="query" label="Filter tables" />
    </div>
    <div
      :class="{ long: shown.length > 8 }"
      role="table"
      aria-label="Progress by table"
      :aria-rowcount="shown.length + 1"
    >
      <div role="row" aria-rowindex="1" class="line small muted heads">
        <span role="columnheader">Table</span>
        <span role="columnheader">Index</span>
        <span role="columnheader">Phase</span>
        <span role="columnheader">Progress</span>
        <span role="columnheader" class="end">Rows read</span>
        <span role="columnheader" class="end">Time left</span>
        <span role="columnheader" class="end">Compared</span>
        <span role="columnheader" class="end">Rejects</span>
        <span role="columnheader"><span class="sr-only">Actions</span></span>
      </div>
      <VirtualRows
        v-if="shown.length"
        v-slot="{ item, index }"
        role="rowgroup"
        label="Tables"
        :items="shown"
        :row-height="34"
        class="rows"
      >
        <div role="row" :aria-rowindex="index + 2" class="line" :class="`tone-${phaseOf(item).tone}`">
          <span role="rowheader" class="truncate name" :title="item.label">{{ item.label }}</span>
          <span role="cell" class="row muted index" :title="item.index"
            ><ToneBadge v-if="standbys.includes(item.index)" tone="accent">Standby</ToneBadge
            ><span class="truncate">{{ item.index }}</span></span
          >
          <span role="cell" class="row phase" :title="item.problem?.message">{{ phaseOf(item).label }}</span>
          <div role="cell">
            <ProgressBar :value="shareLoaded(item)" :tone="phaseOf(item).tone" :label="`Load of ${item.label}`" />
          </div>
          <span role="cell" class="end truncate"
            >{{ formatCount(item.rowsRead)
            }}<span v-if="!isLoaded(item) && item.rowsTotal > item.rowsRead" class="muted">
              of ~{{ formatCount(item.rowsTotal) }}</span
            ></span
          >
          <span role="cell" class="end muted">{{
            current && item.secondsLeft && !isLoaded(item) ? `~${formatDuration(item.secondsLeft)}` : ''
          }}</span>
          <span role="cell" class="end muted truncate" :title="item.checkNote">{{ comparedOf(item) }}</span>
          <span role="cell" class="end" :class="item.rejects ? 'toned tone-warn' : 'muted'">{{
            formatCount(item.rejects)
          }}</span>
          <span role="cell" class="row"
            ><ActionMenu
              v-if="item.index && !isGeneration(summary, item.index)"
              :items="menuOf(item)"
              :label="`Actions for ${item.label}`"
          /></span>
        </div>
      </VirtualRows>
    </div>
    <p v-if="!shown.length" class="card-body muted none">No table matches.</p>
    <InspectDialog
      v-model:show="dialogs.inspect"
      :status="summary.status"
      :row="chosen && { index: chosen.index, table: chosen.label }"
    />
    <ReloadDialog v-model:show="dialogs.reload" :summary="summary" :index="chosen?.index" />
    <RebuildDialog v-model:show="dialogs.rebuild" :task="summary.task.name" :index="chosen?.index ?? ''" />
  </section>
</template>

<style scoped>
.line {
  display: grid;
  grid-template-columns: minmax(0, 3fr) minmax(0, 3fr) 104px minmax(40px, 1.5fr) 150px 76px 112px 52px 28px;
  align-items: center;
  gap: 12px;
  height: 34px;
  padding: 0 8px 0 16px;
}
.heads {
  position: relative;
  height: 30px;
  overflow: hidden;
  font-weight: 500;
}
.long > * {
  scrollbar-gutter: stable;
}
.rows {
  max-height: max(272px, 100vh - 500px);
}
.rows .line,
.none {
  border-top: 1px solid var(--border);
}
.rows .line:hover {
  background: var(--bg);
}
.index {
  min-width: 0;
}
.name {
  font-weight: 500;
}
.end {
  font-variant-numeric: tabular-nums;
  text-align: right;
  white-space: nowrap;
}
.phase {
  gap: 7px;
  white-space: nowrap;
}
.phase::before {
  flex: none;
  width: 7px;
  height: 7px;
  border-radius: 50%;
  background: var(--tone);
  content: '';
}
.tone-neutral .phase::before {
  background: var(--border-strong);
}
.none {
  text-align: center;
}
@media (width < 1200px) {
  .line {
    grid-template-columns: minmax(0, 3fr) 104px minmax(40px, 1fr) 150px 76px 112px 52px 28px;
  }
  .line > :nth-child(2) {
    display: none;
  }
}
</style>
