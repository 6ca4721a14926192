<script setup lang="ts">
import { Pencil, Plus } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, useId, useTemplateRef } from 'vue'
import type { SavedConnection } from '../../engine/api'
import IconButton from '../components/IconButton.vue'
import { useConnections } from '../stores/connections'
import ConnectionDialog from './ConnectionDialog.vue'
import ConnectionForm from './ConnectionForm.vue'
import ConnectionSummary from './ConnectionSummary.vue'
import type { Role } from './presets'

const props = defineProps<{ role: Role }>()
const chosen = defineModel<string | undefined>()
const emit = defineEmits<{ pick: [connection: SavedConnection] }>()

const connections = useConnections()
const choices = computed(() => connections.ofRole(props.role))
const group = useId()
const form = useTemplateRef('form')
const editing = ref<SavedConnection>()
const dialog = ref(false)
// The list gains the first connection a moment before the form reports it, and a form that is gone reports nothing.
const savingFirst = ref(false)

function pick(connection: SavedConnection): void {
  chosen.value = connection.id
  emit('pick', connection)
}

async function saveFirst(): Promise<void> {
  if (savingFirst.value) return
  savingFirst.value = true
  await form.value?.save()
  savingFirst.value = false
}

/** An edit of a connection that is not the chosen one does not choose it. */
function saved(connection: SavedConnection): void {
  if (!editing.value || editing.value.id === chosen.value) pick(connection)
}

function open(connection?: SavedConnection): void {
  editing.value = connection
  dialog.value = true
}
</script>

<template>
  <div>
    <form
      v-if="connections.loaded && (choices.length === 0 || savingFirst)"
      novalidate
      :aria-label="`New ${role}`"
      @submit.prevent="saveFirst"
    >
      <ConnectionForm ref="form" :role="role" @saved="pick" />
    </form>
    <div v-else class="stack choices" role="group" :aria-label="`Saved ${role}s`">
      <div v-for="connection in choices" :key="connection.id" class="row choice">
        <label class="row grow">
          <input type="radio" :name="group" :checked="chosen === connection.id" @change="pick(connection)" />
          <ConnectionSummary :connection="connection" />
        </label>
        <IconButton :icon="Pencil" :label="`Edit ${connection.name}`" @click="open(connection)" />
      </div>
      <NButton dashed @click="open()"
        ><template #icon><Plus :size="15" /></template>New {{ role }}</NButton
      >
    </div>
    <ConnectionDialog v-model:show="dialog" :role="role" :connection="editing" @saved="saved" />
  </div>
</template>

<style scoped>
.choices {
  gap: 8px;
}
.choice {
  padding-right: 10px;
  border: 1px solid var(--border);
  border-radius: var(--radius);
  background: var(--surface);
}
.choice:hover {
  border-color: var(--border-strong);
}
.choice:has(:checked) {
  border-color: var(--accent);
  box-shadow: 0 0 0 1px var(--accent);
}
label {
  gap: 12px;
  padding: 10px 0 10px 12px;
  cursor: pointer;
}
input {
  margin: 0;
  accent-color: var(--accent);
}
</style>
