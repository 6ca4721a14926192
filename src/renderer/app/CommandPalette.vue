<script setup lang="ts">
import { ArrowRight } from '@lucide/vue'
import { NInput } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import { useRouter } from 'vue-router'
import type { MenuItem } from '../components/ActionMenu.vue'
import AppDialog from '../components/AppDialog.vue'
import { useTasks } from '../stores/tasks'
import { useCommands } from './commands'
import { taskRoute } from './routes'

const MOST_SHOWN = 9
const show = defineModel<boolean>('show', { required: true })
const router = useRouter()
const tasks = useTasks()
const commands = Object.values(useCommands())
const query = ref('')
const cursor = ref(0)

const matches = computed(() => {
  const opens = tasks.all.map(({ task: { name } }): MenuItem => ({
    label: name,
    run: () => router.push(taskRoute(name)),
  }))
  const wanted = query.value.trim().toLowerCase()
  return [...opens, ...commands].filter(({ label }) => label.toLowerCase().includes(wanted)).slice(0, MOST_SHOWN)
})
const combobox = computed(() => ({
  role: 'combobox',
  'aria-label': 'Task or command',
  'aria-expanded': matches.value.length > 0,
  'aria-controls': 'palette-list',
  'aria-activedescendant': matches.value.length > 0 ? `palette-${cursor.value}` : undefined,
}))

watch(query, () => (cursor.value = 0))
watch(show, (shown) => shown && ((query.value = ''), (cursor.value = 0)))

const step = (by: number): number =>
  (cursor.value = (cursor.value + by + matches.value.length) % matches.value.length || 0)

function choose(item?: MenuItem): void {
  if (!item) return
  show.value = false
  item.run()
}
</script>

<template>
  <AppDialog v-model:show="show" title="Go to" :width="460" @submit="choose(matches[cursor])">
    <NInput
      v-model:value="query"
      placeholder="A task or a command"
      :input-props="combobox"
      @keydown.down.prevent="step(1)"
      @keydown.up.prevent="step(-1)"
    />
    <div :style="{ height: `${MOST_SHOWN * 32}px` }">
      <ul v-show="matches.length" id="palette-list" role="listbox" aria-label="Matches" class="plain-list">
        <li
          v-for="(item, at) in matches"
          :id="`palette-${at}`"
          :key="at"
          role="option"
          class="row"
          :aria-selected="at === cursor"
          @mousemove="cursor = at"
          @click="choose(item)"
        >
          <component :is="item.icon ?? ArrowRight" :size="14" class="muted" /><span class="truncate">{{
            item.label
          }}</span>
        </li>
      </ul>
      <p v-if="!matches.length" class="muted">Nothing matches.</p>
    </div>
  </AppDialog>
</template>

<style scoped>
li {
  height: 32px;
  padding: 0 10px;
  border-radius: 6px;
  cursor: pointer;
}
[aria-selected='true'] {
  background: var(--accent-soft);
}
</style>
