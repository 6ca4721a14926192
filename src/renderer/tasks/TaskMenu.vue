<script setup lang="ts">
import {
  Boxes,
  Braces,
  CircleStop,
  Copy,
  FileOutput,
  Pencil,
  RotateCw,
  Server,
  TextCursorInput,
  Trash2,
} from '@lucide/vue'
import { NInput } from 'naive-ui'
import { computed, reactive, ref } from 'vue'
import { useRouter } from 'vue-router'
import type { TaskSummary } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import { taskRoute } from '../app/routes'
import ActionMenu, { type MenuItem } from '../components/ActionMenu.vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import { askValues } from '../connections/ask-secrets'
import { engine } from '../engine-client/client'
import ExportDialog from '../sharing/ExportDialog.vue'
import HandOverDialog from '../sharing/HandOverDialog.vue'
import KubernetesDialog from '../sharing/KubernetesDialog.vue'
import { useTasks } from '../stores/tasks'
import { isLive } from './health'
import ReloadDialog from './ReloadDialog.vue'

const props = defineProps<{ summary: TaskSummary; size?: 'small' | 'medium' }>()
const router = useRouter()
const tasks = useTasks()
const attempt = useAttempt()
const name = computed(() => props.summary.task.name)
const kind = computed(() => props.summary.status.state.kind)
const live = computed(() => isLive(props.summary.status.state))
const ownsFeed = computed(() =>
  Object.values(props.summary.task.sources).some((source) => source.kind === 'tidb' && source.changefeed?.api),
)
const dialogs = reactive({
  reload: false,
  rename: false,
  duplicate: false,
  export: false,
  handOver: false,
  kubernetes: false,
  delete: false,
})
const copyName = ref(`${name.value}-copy`)
const newName = ref(name.value)
const opens = (dialog: keyof typeof dialogs) => () => (dialogs[dialog] = true)

// A salt is changed in its expression, where the review shows what that does to the documents.
const hasVariables = computed(() =>
  Object.values(props.summary.task.variables ?? {}).some((key) => !key.startsWith('salt ')),
)
const editVariables = () => attempt(() => askValues(props.summary.task, { saved: true, all: true }))

const items = computed((): MenuItem[] => [
  { label: 'Edit', icon: Pencil, run: () => router.push(taskRoute(name.value, 'edit')) },
  { label: 'Rename', icon: TextCursorInput, run: opens('rename') },
  ...(hasVariables.value ? [{ label: 'Variables', icon: Braces, run: editVariables }] : []),
  { label: 'Duplicate', icon: Copy, run: opens('duplicate') },
  { label: 'Reload', icon: RotateCw, disabled: kind.value === 'new', run: opens('reload') },
  {
    label: 'Stop',
    icon: CircleStop,
    disabled: kind.value === 'new' || kind.value === 'stopped',
    run: () => attempt(() => engine.stopTask(name.value)),
  },
  { label: 'Export', icon: FileOutput, divided: true, run: opens('export') },
  { label: 'Hand over to a server', icon: Server, disabled: kind.value === 'new', run: opens('handOver') },
  { label: 'Export for Kubernetes', icon: Boxes, run: opens('kubernetes') },
  { label: 'Delete', icon: Trash2, danger: true, divided: true, run: opens('delete') },
])

async function rename(): Promise<void> {
  const { task } = await engine.renameTask(name.value, newName.value.trim())
  await tasks.refresh()
  await router.replace(taskRoute(task.name))
}

async function duplicate(): Promise<void> {
  const { task } = await engine.duplicateTask(name.value, copyName.value.trim())
  await tasks.refresh()
  await router.push(taskRoute(task.name))
}

async function remove(): Promise<void> {
  await engine.deleteTask(name.value)
  await router.push('/tasks')
}
</script>

<template>
  <ActionMenu :items="items" :label="`Actions for ${name}`" :size="size" />
  <ReloadDialog v-model:show="dialogs.reload" :summary="summary" />
  <ExportDialog v-model:show="dialogs.export" :names="[name]" />
  <HandOverDialog v-model:show="dialogs.handOver" :name="name" />
  <KubernetesDialog v-model:show="dialogs.kubernetes" :name="name" />
  <ConfirmDialog
    v-model:show="dialogs.rename"
    :title="`Rename ${name}`"
    confirm="Rename"
    :action="rename"
    :disabled="[name, ''].includes(newName.trim())"
  >
    <FormField label="New name" hint="It stays the same task, with its checkpoint and its indices."
      ><NInput v-model:value="newName" :maxlength="100" placeholder=""
    /></FormField>
    <p v-if="ownsFeed">
      The task makes a new TiCDC changefeed. Remove the old one with <code>cdc cli changefeed remove</code>.
    </p>
  </ConfirmDialog>
  <ConfirmDialog
    v-model:show="dialogs.duplicate"
    :title="`Duplicate ${name}`"
    confirm="Duplicate"
    :action="duplicate"
    :disabled="!copyName.trim()"
  >
    <FormField label="Name of the copy" hint="The copy is not started. Edit it to give it indices of its own."
      ><NInput v-model:value="copyName" placeholder=""
    /></FormField>
  </ConfirmDialog>
  <ConfirmDialog
    v-model:show="dialogs.delete"
    :title="`Delete ${name}?`"
    confirm="Delete"
    danger
    :action="remove"
    :typed="summary.production ? name : undefined"
  >
    <p>
      {{ live ? 'The task stops, and' : '' }} Millrace forgets its checkpoint, rejects and verification history. The
      indices and their documents stay as they are.
    </p>
    <p v-for="{ index, names } in summary.rebuilds" :key="index">
      The rebuild of {{ index }} is not finished, so <code>{{ names.standby }}</code> stays too, although readers do not
      see it. To have it deleted, finish or abandon the rebuild first.
    </p>
    <p v-if="ownsFeed">Its TiCDC changefeed keeps running. Remove that with <code>cdc cli changefeed remove</code>.</p>
  </ConfirmDialog>
</template>
