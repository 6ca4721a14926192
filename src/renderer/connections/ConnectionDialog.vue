<script setup lang="ts">
import { NButton } from 'naive-ui'
import { useTemplateRef } from 'vue'
import type { Connection, SavedConnection } from '../../engine/api'
import AppDialog from '../components/AppDialog.vue'
import ConnectionForm from './ConnectionForm.vue'
import type { Role } from './presets'

/** A `connection` with an empty id fills in the form for a new one, which starts with the secrets of `copyOf`. */
defineProps<{ role: Role; connection?: Connection; copyOf?: string }>()
const show = defineModel<boolean>('show', { required: true })
const emit = defineEmits<{ saved: [connection: SavedConnection] }>()
const form = useTemplateRef('form')

function saved(connection: SavedConnection): void {
  show.value = false
  emit('saved', connection)
}
</script>

<template>
  <AppDialog
    v-model:show="show"
    :title="connection?.id ? `Edit ${connection.name}` : `New ${role}`"
    :width="600"
    @submit="form?.save()"
  >
    <ConnectionForm
      ref="form"
      :key="`${role} ${connection?.id}`"
      class="in-dialog"
      :role="role"
      :connection="connection"
      :copy-of="copyOf"
      @saved="saved"
    >
      <NButton @click="show = false">Cancel</NButton>
    </ConnectionForm>
  </AppDialog>
</template>

<style scoped>
.in-dialog :deep(.form-actions) {
  position: sticky;
  bottom: -20px;
  z-index: 2;
  margin: 0 -20px -20px;
  padding: 12px 20px;
  border-top: 1px solid var(--border);
  border-radius: 0 0 12px 12px;
  background: var(--surface);
}
.in-dialog :deep(.sections) {
  margin-bottom: -10px;
  border-bottom: 0;
}
</style>
