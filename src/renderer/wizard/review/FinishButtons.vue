<script setup lang="ts">
import { Play } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import { useRouter } from 'vue-router'
import type { Task } from '../../../engine/api'
import { taskRoute } from '../../app/routes'
import AppDialog from '../../components/AppDialog.vue'
import ConfirmDialog from '../../components/ConfirmDialog.vue'
import ProblemNote from '../../components/ProblemNote.vue'
import { CHOICES, consenting, destroys } from '../../consent/choices'
import LossList from '../../consent/LossList.vue'
import { engine } from '../../engine-client/client'
import { useRequest } from '../../engine-client/request'
import { useTasks } from '../../stores/tasks'
import { startTask } from '../../tasks/start'
import { useWizard } from '../context'
import { rebased, same } from '../draft'
import { errorsOf, rebuildsOf, stopperOf } from './verdict'

const { task, base, check, choice, forget } = useWizard()
const router = useRouter()
const tasks = useTasks()

const confirming = ref(false)
const starting = ref(false)
/** A new task exists once it is saved, even if it then fails to start. */
const created = ref<string>()

const checked = computed(() =>
  check.value?.task === task.value && check.value.choice === choice.value ? check.value : undefined,
)
const checking = computed(() => !checked.value && !check.problem)
const clean = computed(() => !!checked.value && errorsOf(checked.value).length === 0)
const stopped = computed(() => !!stopperOf(checked.value))
const rebuilds = computed(() => rebuildsOf(checked.value))
const listed = computed(() => consenting(checked.value?.indices))
const chosen = computed(() => listed.value[0]?.consent?.choice)
const nameTaken = computed(() => !base && task.value.name !== created.value && !!tasks.named(task.value.name))

async function save(): Promise<void> {
  const { name } = task.value
  await tasks.refresh()
  const saved = tasks.named(name)?.task
  const drafted = base && saved ? rebased(task.value as Task, base, saved) : (task.value as Task)
  const replaced = chosen.value === 'recreate' ? listed.value.map((index) => index.name) : []
  // A task may be saved while its servers do not answer. The pre-check then goes on naming the fields to pin.
  const edited = await engine.pinChoices(drafted, replaced).catch(() => drafted)
  for (const { index } of rebuilds.value) await engine.startRebuild(name, index, edited)
  const consents = listed.value.map(({ consent }) => consent!)
  await engine.saveTask(edited, { replace: !!base || created.value === name, consents })
  created.value = name
  if (starting.value) await startTask(name)
  await forget()
  await tasks.refresh()
  await router.push(taskRoute(name))
}

const saving = useRequest(save)

function finish(start: boolean, click: MouseEvent): void {
  // These buttons appear where Next was, so the second half of a double click would land on them.
  if (click.detail > 1) return
  starting.value = start
  if (destroys(chosen.value)) confirming.value = true
  else void saving.run()
}
</script>

<template>
  <NButton
    v-if="base"
    :type="clean || checking ? 'primary' : 'default'"
    :disabled="checking || stopped || (same(task, base) && !rebuilds.length && !listed.length)"
    :loading="saving.busy"
    @click="finish(false, $event)"
  >
    {{
      rebuilds.length && !stopped ? 'Save and rebuild' : clean || checking || stopped ? 'Save changes' : 'Save anyway'
    }}
  </NButton>
  <template v-else>
    <NButton :disabled="checking || saving.busy" :loading="saving.busy && !starting" @click="finish(false, $event)"
      >Save without starting</NButton
    >
    <NButton
      type="primary"
      :disabled="!clean || (nameTaken && !saving.busy)"
      :loading="checking || (saving.busy && starting)"
      @click="finish(true, $event)"
    >
      <template #icon><Play :size="14" /></template>Start task
    </NButton>
  </template>

  <ConfirmDialog
    v-model:show="confirming"
    title="Delete the existing documents?"
    :confirm="`${chosen && CHOICES[chosen].label} and ${starting ? 'start' : 'save'}`"
    :typed="task.name"
    :action="save"
    danger
  >
    <LossList v-if="checked" :cluster="checked.cluster" :indices="listed" />
  </ConfirmDialog>

  <AppDialog
    :show="!!saving.problem"
    :title="created ? 'Saved, but not started' : 'The task was not saved'"
    @update:show="saving.reset()"
    @submit="saving.reset()"
  >
    <ProblemNote v-if="saving.problem" :problem="saving.problem" />
    <template #footer><NButton attr-type="submit">Back to the review</NButton></template>
  </AppDialog>
</template>
