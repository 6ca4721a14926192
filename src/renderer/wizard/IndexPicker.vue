<script setup lang="ts">
import { ChevronsUpDown } from '@lucide/vue'
import { NInput, NPopover } from 'naive-ui'
import { computed, ref, useTemplateRef, watch } from 'vue'
import type { OutlineIndex } from '../../engine/api'
import VirtualRows from '../components/VirtualRows.vue'
import { plural } from '../format'
import { labelOf } from '../mapping/rows'

const props = defineProps<{ indices: OutlineIndex[]; current?: OutlineIndex; noun: string }>()
const emit = defineEmits<{ pick: [index: OutlineIndex] }>()

const open = ref(false)
const search = ref('')
const trigger = useTemplateRef('trigger')
const box = useTemplateRef('box')
watch(box, () => box.value?.focus(), { flush: 'post' })

function origin({ parts, view }: OutlineIndex): string {
  const tables = parts.flatMap((part) => part.tables)
  if (tables.length > 1) return `${view ? 'a view of ' : ''}${plural(tables.length, 'table')}`
  return tables[0] ? labelOf(tables[0]) : 'a query'
}

const found = computed(() => {
  const wanted = search.value.trim().toLowerCase()
  const matches = props.indices.filter((index) => `${index.name} ${origin(index)}`.toLowerCase().includes(wanted))
  return wanted ? matches.sort((one, other) => one.name.length - other.name.length) : matches
})

function close(index?: OutlineIndex): void {
  open.value = false
  search.value = ''
  trigger.value?.focus()
  if (index) emit('pick', index)
}
</script>

<template>
  <NPopover
    v-model:show="open"
    trigger="click"
    placement="bottom-start"
    :show-arrow="false"
    :animated="false"
    style="padding: 6px"
  >
    <template #trigger>
      <button ref="trigger" type="button" class="row trigger" aria-haspopup="dialog" :aria-expanded="open">
        <span class="sr-only">Choose the {{ noun }}:</span>
        <strong class="truncate grow">{{ current?.name ?? 'Choose…' }}</strong>
        <ChevronsUpDown :size="14" class="muted" />
      </button>
    </template>
    <div class="menu" role="dialog" :aria-label="`Choose the ${noun}`" @keydown.esc.stop="close()">
      <NInput
        ref="box"
        v-model:value="search"
        placeholder="Search"
        :input-props="{ 'aria-label': `Find the ${noun}` }"
        @keydown.enter.prevent="close(found[0])"
      />
      <VirtualRows v-slot="{ item }" class="choices" label="Matches" :items="found" :row-height="30">
        <button type="button" class="row choice" :aria-current="item === current" @click="close(item)">
          <span class="mono truncate grow">{{ item.name }}</span>
          <span class="small muted truncate">{{ origin(item) }}</span>
        </button>
      </VirtualRows>
      <p v-if="!found.length" class="muted none">Nothing matches.</p>
    </div>
  </NPopover>
</template>

<style scoped>
button {
  border: 0;
  border-radius: 6px;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}
.trigger {
  width: 260px;
  height: 32px;
  margin-right: 4px;
  padding: 0 9px 0 12px;
  border: 1px solid var(--border-strong);
  background: var(--surface);
}
.trigger:hover {
  border-color: var(--accent);
}
.menu {
  width: 440px;
}
.choices {
  max-height: 360px;
  margin-top: 6px;
}
.choice {
  width: 100%;
  height: 30px;
  padding: 0 10px;
  outline-offset: -2px;
}
.choice:hover,
.choice[aria-current='true'] {
  background: var(--accent-soft);
}
.none {
  padding: 4px 10px;
}
</style>
