<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, ref, useTemplateRef } from 'vue'
import { useRouter } from 'vue-router'
import type { Endpoint, ImportedTask, Task } from '../../engine/api'
import { taskRoute } from '../app/routes'
import CheckField from '../components/CheckField.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { connectionOf, draftOf } from '../connections/draft'
import SecretFields from '../connections/SecretFields.vue'
import { engine } from '../engine-client/client'
import { plain } from '../engine-client/plain'
import { useRequest } from '../engine-client/request'
import { plural } from '../format'
import { useConnections } from '../stores/connections'
import { useTasks } from '../stores/tasks'
import { adjustedTask, firstAdjustment, isComplete, secretsToAsk } from './adjustments'
import ImportedCard from './ImportedCard.vue'

const props = defineProps<{ text: string; imported: ImportedTask[] }>()
const router = useRouter()
const tasks = useTasks()
const connections = useConnections()
const secretFields = useTemplateRef('secretFields')

const adjustments = ref(props.imported.map((one) => firstAdjustment(one, (name) => !tasks.named(name))))
const missing = computed(() => props.imported.flatMap((one, at) => secretsToAsk(one, adjustments.value[at]!)))
const hasCode = props.imported.some(({ code }) => code.length > 0)
const trusted = ref(false)

function isTaken(at: number): boolean {
  const name = adjustments.value[at]!.name.trim()
  const twice = adjustments.value.findIndex((other) => other.name.trim() === name) !== at
  return !save.busy && (twice || (tasks.named(name) !== undefined && !props.imported[at]!.handOver))
}
const ready = computed(
  () =>
    (!hasCode || trusted.value) &&
    props.imported.every((one, at) => isComplete(one, adjustments.value[at]!) && !isTaken(at)),
)

/** A server that is new here becomes a connection, which is where its password or certificate is changed later. */
async function rememberEnds(imported: Task, made: Map<string, string>): Promise<void> {
  const task = plain(imported)
  const sources = Object.values(task.sources).map((spec): Endpoint => ({ role: 'source', spec }))
  const ends = [...sources, { role: 'target', spec: task.target } as const].filter(({ spec }) => !spec.connection)
  for (const end of ends) {
    const connection = connectionOf(draftOf({ ...end, id: '', name: '' }))
    const key = JSON.stringify(connection)
    end.spec.connection = made.get(key) ?? (await engine.saveConnection(connection, {})).id
    made.set(key, end.spec.connection)
  }
  if (ends.length > 0) await engine.saveTask(task, { replace: true })
}

const save = useRequest(async () => {
  const adjusted = props.imported.map((one, at) => adjustedTask(one, adjustments.value[at]!, connections.all))
  await secretFields.value?.save(true)
  const saved = await engine.importTasks(props.text, adjusted)
  const made = new Map<string, string>()
  for (const { task } of saved) await rememberEnds(task, made)
  const [first, second] = saved
  await tasks.refresh()
  await router.push(first && !second ? taskRoute(first.task.name) : '/tasks')
})
</script>

<template>
  <form class="stack" novalidate @submit.prevent="ready && save.run()">
    <ImportedCard
      v-for="(one, at) in imported"
      :key="at"
      v-model="adjustments[at]!"
      :imported="one"
      :name-taken="isTaken(at)"
    />
    <section v-if="missing.length" class="card" aria-label="Secrets">
      <div class="card-head">
        <h2>Secrets</h2>
        <span class="muted">Leave one empty to be asked when the task starts.</span>
      </div>
      <div class="card-body form-grid"><SecretFields ref="secretFields" :missing="missing" /></div>
    </section>
    <ProblemNote v-if="save.problem" :problem="save.problem" />
    <div class="row actions">
      <CheckField v-if="hasCode" v-model:checked="trusted">I have read the code and SQL above</CheckField>
      <span class="grow" />
      <span class="muted">Nothing runs until you start it.</span>
      <NButton type="primary" attr-type="submit" :disabled="!ready" :loading="save.busy"
        >Import {{ plural(imported.length, 'task') }}</NButton
      >
    </div>
  </form>
</template>

<style scoped>
.actions {
  position: sticky;
  bottom: calc(-1 * var(--gutter));
  z-index: 2;
  margin-bottom: calc(-1 * var(--gutter));
  padding: 12px 0;
  border-top: 1px solid var(--border);
  background: var(--bg);
}
</style>
