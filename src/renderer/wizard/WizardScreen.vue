<script setup lang="ts">
import { NButton } from 'naive-ui'
import { watch } from 'vue'
import { useRoute } from 'vue-router'
import type { Draft } from '../../engine/api'
import PageHeader from '../components/PageHeader.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine, link } from '../engine-client/client'
import { badInput } from '../engine-client/problem'
import { useRequest } from '../engine-client/request'
import { useTasks } from '../stores/tasks'
import { unlockTask } from '../tasks/start'
import { rebased } from './draft'
import WizardFrame from './WizardFrame.vue'

/** With `name` it edits that task. Without, it makes a new one, or carries on with the draft that `?draft=` names. */
const props = defineProps<{ name?: string }>()
const route = useRoute()
const tasks = useTasks()

const opening = useRequest(async (): Promise<{ draft: Omit<Draft, 'savedAt'>; stored: boolean }> => {
  const { name } = props
  const id = name === undefined ? route.query.draft : `edit ${name}`
  const found = id ? (await engine.listDrafts()).find((draft) => draft.id === id) : undefined
  if (name === undefined) {
    const task = { version: 1 as const, name: 'task', sources: {}, tables: [] }
    return { draft: found ?? { id: crypto.randomUUID(), step: 'connections', task }, stored: !!found }
  }
  await unlockTask(name)
  const base = tasks.named(name)?.task
  if (!base) throw tasks.problem ?? badInput(`There is no task named "${name}".`, 'It may have been deleted.')
  const task = found?.base ? rebased(found.task, found.base, base) : base
  return { draft: { id: id as string, editing: name, base, task, step: found?.step ?? 'tables' }, stored: !!found }
})

function open(): void {
  opening.reset()
  void opening.run()
}

watch(
  () => [props.name, route.query.draft],
  ([name, draft]) => {
    // The frame puts its own draft into the address, and the route changes once more as the screen is left.
    const isOwn = name === undefined && draft !== undefined && draft === opening.value?.draft.id
    if (!isOwn && /^\/tasks\/(new|.*\/edit)$/.test(route.path)) open()
  },
  { immediate: true },
)
watch(link, () => link.value === 'up' && opening.problem && open())
</script>

<template>
  <WizardFrame v-if="opening.value" :key="opening.value.draft.id" v-bind="opening.value" />
  <div v-else class="page">
    <PageHeader :title="name ? `Edit ${name}` : 'New task'" :back="{ to: '/tasks', label: 'Tasks' }" />
    <div class="page-body">
      <ProblemNote v-if="opening.problem" :problem="opening.problem">
        <NButton size="small" @click="open">Try again</NButton>
      </ProblemNote>
    </div>
  </div>
</template>
