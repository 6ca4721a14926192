<script setup lang="ts">
import { Copy, Pencil, Trash2 } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, useTemplateRef, watch } from 'vue'
import { RouterLink } from 'vue-router'
import type { Connection, Hop, SavedConnection } from '../../engine/api'
import { taskRoute } from '../app/routes'
import ActionMenu, { type MenuItem } from '../components/ActionMenu.vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import ConnectionSummary from './ConnectionSummary.vue'
import ConnectionUsers from './ConnectionUsers.vue'
import { connectionOf, draftOf, trustFingerprint } from './draft'
import SaveQuestion from './SaveQuestion.vue'
import TestChecklist from './TestChecklist.vue'

const props = defineProps<{ connection: SavedConnection }>()
const emit = defineEmits<{ edit: []; duplicate: [copy: Connection] }>()

const deleting = ref(false)
const question = useTemplateRef('question')
const inUse = computed(() => props.connection.usedBy.length + props.connection.drafts.length > 0)
const test = useRequest((connection: Connection) => engine.testConnection(connection, {}, connection.id))
const trust = useRequest(async (hop: Hop) => {
  const draft = draftOf(props.connection, props.connection.known)
  trustFingerprint(draft, hop)
  const saved = await question.value?.save(connectionOf(draft), {})
  if (saved) await test.run(saved)
})
watch(
  () => JSON.stringify(props.connection.spec),
  () => trust.busy || test.reset(),
)

const menu: MenuItem[] = [
  { label: 'Edit', icon: Pencil, run: () => emit('edit') },
  {
    label: 'Duplicate',
    icon: Copy,
    run() {
      const { usedBy, ...copy } = props.connection
      emit('duplicate', { ...copy, id: '', name: `${copy.name} copy` })
    },
  },
  { label: 'Delete', icon: Trash2, danger: true, divided: true, run: () => (deleting.value = true) },
]
</script>

<template>
  <li class="stack connection" :class="{ production: connection.production }">
    <div class="row">
      <ConnectionSummary :connection="connection" />
      <span class="small muted truncate users">
        <template v-for="(task, at) in connection.usedBy" :key="task"
          >{{ at ? ', ' : 'Used by ' }}<RouterLink :to="taskRoute(task)">{{ task }}</RouterLink></template
        >
      </span>
      <NButton size="small" :loading="test.busy" @click="test.run(connection)">Test</NButton>
      <ActionMenu :items="menu" :label="`Actions for ${connection.name}`" />
    </div>
    <TestChecklist v-if="test.value" :test="test.value" @trust="trust.run" />
    <ProblemNote v-if="test.problem ?? trust.problem" :problem="(test.problem ?? trust.problem)!" />
    <ConfirmDialog
      v-model:show="deleting"
      :title="`Delete ${connection.name}?`"
      confirm="Delete"
      danger
      :action="() => engine.deleteConnection(connection.id)"
    >
      <p>Millrace forgets this connection. Nothing changes on the server.</p>
      <template v-if="inUse">
        <ConnectionUsers :tasks="connection.usedBy" :drafts="connection.drafts" />
        <p class="muted">
          These keep its address and its login, and go on working. To change either later, edit the task and choose
          another connection.
        </p>
      </template>
    </ConfirmDialog>
    <SaveQuestion ref="question" />
  </li>
</template>

<style scoped>
.connection {
  padding: 12px 12px 12px 16px;
}
.production {
  box-shadow: inset 3px 0 var(--production);
}
.users {
  max-width: 30%;
  margin-right: 8px;
}
</style>
