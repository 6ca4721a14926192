<script setup lang="ts">
import { ArrowRight, Undo2 } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, provide, ref, shallowRef, watch } from 'vue'
import { useRouter } from 'vue-router'
import type { Choice, Draft, Focus, Task, WizardStep } from '../../engine/api'
import { taskRoute } from '../app/routes'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import IconButton from '../components/IconButton.vue'
import PageHeader from '../components/PageHeader.vue'
import { unlockDraft } from '../connections/ask-secrets'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { freeName, setIn } from '../mapping/paths'
import { useTasks } from '../stores/tasks'
import ConnectionsStep from './ConnectionsStep.vue'
import { WIZARD, type Checked } from './context'
import { useKeptDraft } from './draft'
import MappingStep from './MappingStep.vue'
import FinishButtons from './review/FinishButtons.vue'
import PrecheckStep from './review/PrecheckStep.vue'
import ReviewStep from './review/ReviewStep.vue'
import { useSelection } from './selection'
import TablesStep from './tables/TablesStep.vue'
import { useProposedZone } from './time-zone'
import WizardSteps from './WizardSteps.vue'

const props = defineProps<{ draft: Omit<Draft, 'savedAt'>; stored: boolean }>()

const STEPS = [
  { id: 'connections', label: 'Connections', view: ConnectionsStep },
  { id: 'tables', label: 'Tables', view: TablesStep },
  { id: 'mapping', label: 'Mapping', view: MappingStep },
  { id: 'precheck', label: 'Pre-check', view: PrecheckStep },
  { id: 'review', label: 'Review', view: ReviewStep },
] as const
const RECHECK_AFTER_MS = 500

const router = useRouter()
const tasks = useTasks()
const { base } = props.draft
const kept = useKeptDraft(props.draft, props.stored)
const { task, step } = kept
const choice = ref<Choice>()
const discarding = ref(false)

const connected = computed(() => !!task.value.target && Object.keys(task.value.sources).length > 0)
const at = computed(() => STEPS.findIndex(({ id }) => id === step.value))
const reach = computed(() => (!connected.value ? 0 : task.value.tables.length === 0 ? 1 : STEPS.length - 1))
const following = computed(() => STEPS[at.value + 1])
const selection = useSelection(task, () => connected.value && at.value > 0)
const check = useRequest(async (): Promise<Checked> => {
  await unlockDraft(task)
  const [asked, chosen] = [task.value as Task, choice.value]
  const [result, changes] = await Promise.all([
    engine.precheck(asked, { choice: chosen, isNew: !base }),
    base ? engine.compareTask(asked) : [],
  ])
  return { ...result, changes, task: asked, choice: chosen }
})

if (!base) useProposedZone(task, props.stored)

provide(WIZARD, {
  ...kept,
  base,
  selection,
  choice,
  check,
  focus: shallowRef<Focus>(),
  set: (path, value) => (task.value = setIn(task.value, path, value)),
})

/** A new task is called after the first database that it takes, until the user names it. */
function nameByDatabase(): void {
  const [first] = selection.outline.value?.indices ?? []
  const wanted = first?.parts[0]?.tables[0]?.database ?? first?.name
  if (base || !wanted || task.value.name !== 'task') return
  task.value = {
    ...task.value,
    name: freeName(
      wanted,
      tasks.all.map((saved) => saved.task.name),
    ),
  }
}

async function go(to: WizardStep): Promise<void> {
  if (step.value === 'tables') {
    await selection.settled()
    nameByDatabase()
  }
  step.value = to
}

async function discard(): Promise<void> {
  await kept.forget()
  await router.push(base ? taskRoute(base.name) : '/tasks')
}

watch(reach, () => at.value > reach.value && (step.value = STEPS[reach.value]!.id), { immediate: true })
watch(kept.kept, (isKept) => isKept && !base && router.replace({ query: { draft: props.draft.id } }))
watch(
  [task, () => at.value >= 3, choice],
  ([, checking], [, wasChecking], onCleanup) => {
    // A choice is for the indices that the user saw, and the earlier steps can change those.
    if (!checking) return ((choice.value = undefined), check.reset())
    const timer = setTimeout(check.run, wasChecking ? RECHECK_AFTER_MS : 0)
    onCleanup(() => clearTimeout(timer))
  },
  { immediate: true },
)
</script>

<template>
  <div class="page">
    <PageHeader
      class="header"
      :title="base ? 'Edit' : 'New task'"
      :back="base ? { to: taskRoute(base.name), label: base.name } : { to: '/tasks', label: 'Tasks' }"
    >
      <WizardSteps :steps="STEPS" :at="at" :reach="reach" @go="go" />
    </PageHeader>

    <component :is="STEPS[at]!.view" />

    <div class="row footer">
      <IconButton :icon="Undo2" label="Undo the last change" :disabled="!kept.canUndo.value" @click="kept.undo" />
      <span v-if="kept.problem.value" class="small truncate toned tone-danger" role="alert">
        The draft is not saved. {{ kept.problem.value.message }}
      </span>
      <template v-else-if="kept.kept.value">
        <span class="small muted nowrap">{{ base ? 'Changes are kept as a draft' : 'Draft saved' }}</span>
        <button type="button" class="link-button small" @click="discarding = true">Discard</button>
      </template>
      <span class="grow" />
      <span v-if="at === reach && following" class="small muted truncate">
        {{ at === 0 ? 'Choose a source and a target to go on.' : 'Choose at least one table to go on.' }}
      </span>
      <NButton v-if="at > 0" @click="go(STEPS[at - 1]!.id)">Back</NButton>
      <NButton v-if="following" type="primary" icon-placement="right" :disabled="at >= reach" @click="go(following.id)">
        Next: {{ following.label }}<template #icon><ArrowRight :size="15" /></template>
      </NButton>
      <FinishButtons v-else />
    </div>

    <ConfirmDialog v-model:show="discarding" title="Discard this draft?" confirm="Discard" danger :action="discard">
      <p>
        {{ base ? 'The task stays as it was saved.' : 'Its tables and mappings are lost. Connections stay saved.' }}
      </p>
    </ConfirmDialog>
  </div>
</template>

<style scoped>
.footer {
  flex: none;
  height: 54px;
  padding: 0 var(--gutter) 0 calc(var(--gutter) - 6px);
  border-top: 1px solid var(--border);
  background: var(--surface);
}
</style>
