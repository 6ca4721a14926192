<script setup lang="ts">
import {
  ArrowRight,
  Check,
  ChevronRight,
  Database,
  Eye,
  Funnel,
  Hash,
  Layers,
  Minus,
  Server,
  Table2,
  TriangleAlert,
} from '@lucide/vue'
import { computed } from 'vue'
import { addressOf } from '../../connections/presets'
import { formatBytes, formatCompact, formatCount, plural } from '../../format'
import { labelOf } from '../../mapping/rows'
import { indexNoun } from '../../mapping/vocabulary'
import { useWizard } from '../context'
import { tableKey } from '../selection'
import { PASS_REASONS, passedOverIn } from './passed-over'
import type { TreeLine } from './tree'

const props = defineProps<{ line: TreeLine; active: boolean }>()
defineEmits<{ toggle: []; expand: [] }>()

const ICONS = { server: Server, database: Database, shards: Layers, table: Table2 }
const { task, selection } = useWizard()
const node = computed(() => props.line.node)
const placed = computed(() => {
  const { source, tables } = node.value
  const placements = selection.placements.value
  return tables.map((table) => placements.get(tableKey(source, table))).filter((one) => !!one)
})
const passed = computed(() => {
  const passedOver = passedOverIn(selection.outline.value)
  return node.value.tables.flatMap((table) => passedOver.get(tableKey(node.value.source, table)) ?? [])
})
const state = computed(() =>
  placed.value.length === 0 ? false : placed.value.length + passed.value.length === node.value.tables.length || 'mixed',
)
const fault = computed(() => {
  const { kind, tables } = node.value
  const problems = kind === 'table' ? selection.outline.value?.problems : undefined
  return problems?.find(({ label, path }) => path?.[0] === 'to' && label === labelOf(tables[0]!))
})
const isView = computed(() => node.value.kind === 'table' && node.value.tables[0]!.view)
const sized = computed(() => selection.measured.value && !isView.value)
const tally = computed(() => {
  const [taken, all] = [placed.value.length, node.value.tables.length]
  const share = `${taken > 0 && taken < all ? `${formatCount(taken)} of ` : ''}${plural(all, 'table')}`
  return passed.value.length > 0 ? `${share} · ${formatCount(passed.value.length)} passed over` : share
})
const isLeaf = computed(() => node.value.kind === 'table' || node.value.kind === 'shards')
const indices = computed(() => (isLeaf.value ? [...new Set(placed.value.flat().map(({ index }) => index))] : []))
const rule = computed(() => {
  const merged = node.value.kind === 'table' || indices.value.length === 1
  return merged ? task.value.tables[placed.value[0]?.[0]?.rule ?? -1] : undefined
})
const label = computed(() => {
  const { kind, label, source } = node.value
  const spec = task.value.sources[source]
  if (kind !== 'server' || !spec) return label
  return Object.keys(task.value.sources).length > 1 ? `${label} · ${addressOf(spec)}` : addressOf(spec)
})

function regroup(): void {
  const { source, tables } = node.value
  void selection.edit(() => ({ kind: indices.value.length > 1 ? 'merge' : 'split', source, tables }))
}
</script>

<template>
  <div
    role="treeitem"
    class="tree-row"
    :class="{ active }"
    :aria-level="line.level"
    :aria-checked="state"
    :aria-expanded="node.children.length ? line.open : undefined"
    @click="isLeaf ? $emit('toggle') : $emit('expand')"
  >
    <span class="row name" :style="{ paddingLeft: `${(line.level - 1) * 18}px` }">
      <span class="hit" data-part="expand" @click.stop="node.children.length ? $emit('expand') : $emit('toggle')">
        <ChevronRight
          v-if="node.children.length"
          :size="14"
          class="muted"
          :style="{ rotate: line.open ? '90deg' : '0deg' }"
        />
      </span>
      <span class="hit" data-part="check" @click.stop="$emit('toggle')">
        <span class="box" :class="{ on: state }">
          <component :is="state === true ? Check : Minus" v-if="state" :size="11" :stroke-width="3.5" />
        </span>
      </span>
      <component :is="isView ? Eye : ICONS[node.kind]" :size="14" class="muted icon" />
      <span class="truncate" :class="{ parent: !isLeaf }" :title="label">{{ label }}</span>
      <span v-if="node.kind === 'shards'" class="small muted nowrap count">{{
        plural(node.tables.length, 'table')
      }}</span>
      <span v-else-if="isView" class="small muted nowrap count">view</span>
    </span>

    <span class="row goes small">
      <template v-if="indices.length">
        <ArrowRight :size="12" class="muted" />
        <span v-if="node.kind === 'shards' && indices.length > 1" class="nowrap">
          {{ plural(indices.length, ...indexNoun(task.target?.kind)) }}
        </span>
        <span v-else class="mono truncate index" :title="indices.join(', ')">{{ indices.join(', ') }}</span>
        <span v-if="fault" class="row trait tone-danger" :title="`${fault.message} ${fault.remedy}`">
          <TriangleAlert :size="11" /><span class="truncate">name clash</span>
        </span>
        <span v-if="rule?.where" class="row trait tone-accent" :title="`Filter: ${rule.where}`">
          <Funnel :size="11" /><span class="truncate">{{ rule.where }}</span>
        </span>
        <span v-if="rule?.id" class="row trait tone-warn" :title="`Id: ${rule.id}`">
          <Hash :size="11" /><span class="truncate">{{ [rule.id].flat().join(', ') }}</span>
        </span>
        <button
          v-if="node.kind === 'shards' && state === true"
          type="button"
          class="link-button"
          :tabindex="active ? 0 : -1"
          @click.stop="regroup"
        >
          {{ indices.length > 1 ? 'Merge into one' : 'Split' }}
        </button>
      </template>
      <span v-else-if="!isLeaf" class="muted truncate">{{ tally }}</span>
      <span v-else-if="passed[0]" class="muted truncate" :title="PASS_REASONS[passed[0].reason].long">
        Passed over: {{ PASS_REASONS[passed[0].reason].short }}
      </span>
    </span>
    <span class="amount muted small num">{{ sized ? formatCompact(node.rows) : '' }}</span>
    <span class="amount muted small num">{{ sized ? formatBytes(node.bytes) : '' }}</span>
  </div>
</template>

<style scoped>
.tree-row {
  display: grid;
  grid-template-columns: var(--columns);
  gap: 10px;
  align-items: center;
  height: 30px;
  padding: 0 14px 0 6px;
  cursor: default;
  user-select: none;
}
.tree-row:hover {
  background: var(--bg);
}
.name,
.goes {
  gap: 0;
  min-width: 0;
}
.goes {
  gap: 6px;
}
.hit {
  display: grid;
  flex: none;
  place-items: center;
  width: 22px;
  height: 30px;
  cursor: pointer;
}
.box {
  display: grid;
  place-items: center;
  width: 15px;
  height: 15px;
  border: 1px solid var(--text-3);
  border-radius: 4px;
}
.box.on {
  border-color: var(--accent);
  background: var(--accent);
  color: var(--on-accent);
}
.icon {
  margin: 0 7px 0 5px;
}
.parent {
  font-weight: 560;
}
.count {
  margin-left: 8px;
}
.index {
  flex: 0 0 auto;
  max-width: calc(100% - 20px);
  font-size: 11.5px;
}
.index:not(:last-child) {
  max-width: 55%;
}
.trait:has(.lucide-hash) {
  flex-shrink: 0.2;
}
.trait {
  gap: 4px;
  min-width: 23px;
  padding: 0 6px;
  border-radius: 4px;
  background: var(--tone-soft);
  color: var(--tone);
  font: 11px/19px var(--font-mono);
  font-variant-ligatures: none;
}
.link-button {
  white-space: nowrap;
}
.amount {
  text-align: right;
}
</style>
