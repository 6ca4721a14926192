<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, ref, shallowRef, watch } from 'vue'
import type { TaskStatus } from '../../engine/api'
import AppDialog from '../components/AppDialog.vue'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import FormField from '../components/FormField.vue'
import ProblemNote from '../components/ProblemNote.vue'
import TextInput from '../components/TextInput.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { generationName, standbyLabels } from '../monitor/rebuilds'
import { useTasks } from '../stores/tasks'
import { unlockTask } from '../tasks/start'
import InspectedRow from './InspectedRow.vue'

const props = defineProps<{
  status: TaskStatus
  row?: { index: string; table?: string; key?: string; standby?: boolean }
  /** Opens with the row behind this document. */
  document?: { index: string; id: string }
}>()
const show = defineModel<boolean>('show', { required: true })

interface Place {
  index: string
  table: string
  standby: boolean
}

const tasks = useTasks()
/** Taken when the dialog opens: a status is replaced every second, and may hold thousands of tables. */
const tables = shallowRef<Place[]>([])
const chosen = ref(0)
const key = ref<string>()
const options = computed(() =>
  tables.value.map(({ index, table, standby }, value) => ({
    value,
    label: `${table} → ${index}${standby ? ' (standby)' : ''}`,
  })),
)
const ready = computed(() => key.value !== undefined && tables.value.length > 0)

const inspection = useRequest(async (document?: typeof props.document) => {
  const { name } = props.status
  if (!(await unlockTask(name))) return undefined
  if (document) return engine.inspectDocument(name, document.index, document.id)
  const { index, table, standby } = tables.value[chosen.value]!
  return engine.inspectRow(name, index, table, key.value!, standby)
})

function choose(wanted: Place | undefined): void {
  const at = tables.value.findIndex((one) => JSON.stringify(one) === JSON.stringify(wanted))
  if (at < 0 && wanted) tables.value = [wanted, ...tables.value]
  chosen.value = Math.max(0, at)
}

async function trace(document: NonNullable<typeof props.document>): Promise<void> {
  const { index } = document
  choose(tables.value.find((one) => one.index === index))
  const row = (await inspection.run(document))?.row
  if (!row) return
  choose({ index, table: row.table, standby: false })
  key.value = row.key
}

/** Turns the names that a status gives the two copies of a rebuilt index into the index, and which copy it is. */
function placer(): (label: string, table: string) => Place {
  const summary = tasks.named(props.status.name)
  const standbys = summary ? standbyLabels(summary) : []
  return (label, table) => {
    const rebuild = summary?.rebuilds.find(({ index, live, standby }) =>
      [live, standby].some((one) => generationName(index, one) === label),
    )
    return { index: rebuild?.index ?? label, table, standby: standbys.includes(label) }
  }
}

watch(show, (shown) => {
  if (!shown) return
  const { row, document, status } = props
  const placeOf = placer()
  tables.value = status.tables
    .map(({ index, label }) => placeOf(index, label))
    .sort((one, other) => +one.standby - +other.standby)
  const named = row?.table === undefined ? undefined : placeOf(row.index, row.table)
  choose(named && { ...named, standby: row?.standby ?? named.standby })
  key.value = row?.key
  inspection.reset()
  if (document) void trace(document)
  else if (ready.value) void inspection.run()
})
</script>

<template>
  <AppDialog
    v-model:show="show"
    title="Inspect a row"
    :width="inspection.value ? 1080 : 720"
    @submit="ready && inspection.run()"
  >
    <div class="row ask">
      <FormField class="grow" label="Table"><ChoiceSelect v-model="chosen" :options="options" /></FormField>
      <FormField class="grow" label="Key"
        ><TextInput v-model="key" placeholder="Such as 42, or 7_19 for two columns"
      /></FormField>
      <NButton type="primary" attr-type="submit" :disabled="!ready" :loading="inspection.busy">Inspect</NButton>
    </div>
    <ProblemNote v-if="inspection.problem" :problem="inspection.problem" />
    <InspectedRow v-else-if="inspection.value" :inspection="inspection.value" />
    <p v-else class="muted">
      {{
        tables.length || document
          ? 'Shows the source row, the document that it should give, and the one that is stored.'
          : 'Start the task once, so that its tables are known.'
      }}
    </p>
  </AppDialog>
</template>

<style scoped>
.ask {
  align-items: flex-end;
}
</style>
