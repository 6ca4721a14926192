<script setup lang="ts">
import { computed } from 'vue'
import type { IndexSettings } from '../../../engine/api'
import ToneBadge from '../../components/ToneBadge.vue'
import VirtualRows from '../../components/VirtualRows.vue'
import { plural } from '../../format'
import type { Tone } from '../../theme/tokens'
import { useWizard, type Checked } from '../context'

const props = defineProps<{ checked: Checked }>()
const { selection } = useWizard()

const ACTIONS = {
  create: ['Create', 'ok'],
  resume: ['Unchanged', 'neutral'],
  adopt: ['Fill', 'ok'],
  keep: ['Write into', 'warn'],
  own: ['Take over', 'danger'],
  empty: ['Empty first', 'danger'],
  recreate: ['Recreate', 'danger'],
  refuse: ['Occupied', 'danger'],
  changed: ['Update in place', 'accent'],
  rebuild: ['Rebuild', 'retry'],
  removed: ['Leave as it is', 'neutral'],
} satisfies Record<string, [string, Tone]>

function describe({ shards, replicas, refreshInterval, analysis }: IndexSettings): string[] {
  return [
    shards !== undefined && plural(shards, 'shard'),
    replicas !== undefined && plural(replicas, 'replica'),
    refreshInterval && `refresh every ${refreshInterval}`,
    analysis && 'custom analysis',
  ].filter((text) => typeof text === 'string')
}

const lines = computed(() => {
  const { task, indices, changes } = props.checked
  const changed = new Map(changes.map((change) => [change.index, change]))
  const rules = new Map(
    selection.outline.value?.indices.map(({ name, parts }) => [name, parts.map(({ rule }) => task.tables[rule])]),
  )
  const kept = indices.map(({ name, tables, action }) => {
    const change = action === 'resume' ? changed.get(name) : undefined
    const own = rules.get(name) ?? []
    const settings = describe(Object.assign({}, task.settings, ...own.toReversed().map((rule) => rule?.settings)))
    const shaped = [
      own.some((rule) => rule?.where) && 'filtered',
      own.some((rule) => rule?.embed) && 'with joins',
      own.some((rule) => rule?.code) && 'custom code',
    ]
    const notes = [tables.length > 1 ? plural(tables.length, 'table') : tables[0], ...shaped, ...settings].filter(
      Boolean,
    )
    return {
      name,
      notes: notes.join(' · '),
      action: ACTIONS[!change ? action : change.needsRebuild.length ? 'rebuild' : 'changed'],
    }
  })
  const dropped = changes
    .filter(({ kind }) => kind === 'removed')
    .map(({ index }) => ({ name: index, notes: 'No longer written by this task', action: ACTIONS.removed }))
  const untouched = ({ action }: { action: unknown }): number => Number(action === ACTIONS.resume)
  return [...kept, ...dropped].sort((one, other) => untouched(one) - untouched(other))
})
</script>

<template>
  <VirtualRows v-slot="{ item }" class="index-list" label="What will be touched" :items="lines" :row-height="34">
    <div class="line">
      <span class="mono truncate" :title="item.name">{{ item.name }}</span>
      <span class="small muted truncate" :title="item.notes">{{ item.notes }}</span>
      <ToneBadge :tone="item.action[1]">{{ item.action[0] }}</ToneBadge>
    </div>
  </VirtualRows>
</template>

<style scoped>
.index-list {
  max-height: max(170px, 100vh - 452px);
  outline-offset: -2px;
}
.line {
  display: grid;
  grid-template-columns: minmax(0, 2fr) minmax(0, 3fr) 106px;
  gap: 12px;
  align-items: center;
  height: 34px;
  padding: 0 16px;
  border-bottom: 1px solid var(--border);
}
.line > :last-child {
  justify-self: end;
}
</style>
