<script setup lang="ts">
import { Code, Funnel, Link2, Search, Settings2, SquareFunction } from '@lucide/vue'
import { NButton, NInput } from 'naive-ui'
import { computed } from 'vue'
import ActionMenu from '../components/ActionMenu.vue'
import { useMapping, type Opened } from './context'
import { freeName } from './paths'
import type { Block } from './rows'

/** The buttons act on `block`, a member of the index. A field can be added to any of `blocks`. */
const props = defineProps<{ block: Block; blocks: Block[] }>()
const search = defineModel<string>('search', { required: true })
const { opened, edit } = useMapping()

const tools = computed(() => {
  const { where, embed, code, settings, cells, querySql } = props.block.rule
  return [
    { panel: 'join', label: 'Join', icon: Link2, used: embed },
    { panel: 'filter', label: querySql ? 'Queries' : 'Filter', icon: Funnel, used: where ?? cells },
    { panel: 'code', label: 'Code', icon: Code, used: code },
    { panel: 'index', label: 'Settings', icon: Settings2, used: settings },
  ] as const
})

function toggle(panel: Opened['panel']): void {
  opened.value = opened.value?.panel === panel ? undefined : { panel, key: props.block.key }
}

const places = computed(() =>
  props.blocks.map((block) => ({
    label: block.embed ? `To ${block.path}, from ${block.label}` : `From ${block.label}`,
    run: () => addField(block),
  })),
)

function addField(block: Block): void {
  const columns = (block.schema?.columns ?? []).map(({ name }) => name)
  const name = freeName('new_field', [...columns, ...Object.keys(block.shape.fields ?? {})])
  search.value = ''
  edit(block, ['fields', name], { value: columns[0] ?? "{{ '' }}" })
  opened.value = { panel: 'field', key: `${block.key}:${name}` }
}
</script>

<template>
  <div class="row toolbar">
    <NInput
      v-model:value="search"
      class="find"
      size="small"
      placeholder="Find a column"
      clearable
      :input-props="{ 'aria-label': 'Find a column' }"
    >
      <template #prefix><Search :size="13" class="muted" /></template>
    </NInput>
    <span class="grow" />
    <ActionMenu v-if="blocks.length > 1" label="Add field" text quaternary :items="places" />
    <NButton v-else size="small" quaternary @click="addField(block)">
      <template #icon><SquareFunction :size="14" /></template>Add field
    </NButton>
    <NButton
      v-for="{ panel, label, icon, used } in tools"
      :key="panel"
      size="small"
      quaternary
      :class="{ pressed: opened?.panel === panel }"
      :aria-expanded="opened?.panel === panel"
      @click="toggle(panel)"
    >
      <template #icon><component :is="icon" :size="14" :class="{ 'toned tone-accent': used }" /></template>
      {{ label }}<span v-if="used" class="used" role="img" aria-label="in use" />
    </NButton>
  </div>
</template>

<style scoped>
.toolbar {
  flex: none;
  gap: 2px;
  height: 44px;
  padding: 0 8px;
  border-bottom: 1px solid var(--border);
}
.find {
  min-width: 90px;
  max-width: 190px;
}
.pressed {
  background: var(--accent-soft);
}
.used {
  width: 5px;
  height: 5px;
  margin-left: 5px;
  border-radius: 50%;
  background: var(--accent);
}
</style>
