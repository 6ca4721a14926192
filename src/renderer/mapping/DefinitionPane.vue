<script setup lang="ts">
import { computed, ref } from 'vue'
import CopyButton from '../components/CopyButton.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import CodeEditor from './CodeEditor.vue'
import { useMapping } from './context'

const { planned, task } = useMapping()
const side = ref<'definition' | 'existing'>('definition')
const SIDES = [
  { value: 'definition', label: 'Proposed' },
  { value: 'existing', label: 'On the server' },
] as const

const mapping = computed(() => planned.value?.mapping)
const text = computed(() => mapping.value?.[side.value] ?? mapping.value?.definition ?? '')
const differences = computed(() =>
  mapping.value?.existing
    ? mapping.value.fields.filter((field) => field.conflict || field.existingType !== field.type)
    : [],
)
</script>

<template>
  <div class="stack definition">
    <div class="row">
      <SegmentedChoice v-if="mapping?.existing" v-model="side" label="Which mapping" :options="SIDES" />
      <span v-else class="small muted">What Millrace sends to create it.</span>
      <span class="grow" />
      <CopyButton :text="text" label="Copy the mapping" />
    </div>
    <ul
      v-if="differences.length"
      class="plain-list differences small"
      tabindex="0"
      aria-label="Differences from the server"
    >
      <li
        v-for="{ path, type, existingType, conflict } in differences"
        :key="path"
        class="break"
        :class="conflict ? 'tone-danger' : existingType ? 'tone-warn' : 'tone-ok'"
      >
        <code class="toned">{{ existingType ? '≠' : '+' }} {{ path }}:</code>
        {{
          conflict ?? (existingType ? `stays ${existingType}; a new index would have ${type}.` : `is added as ${type}.`)
        }}
      </li>
    </ul>
    <p v-else-if="mapping?.existing" class="small toned tone-ok">Every field has the same type on the server.</p>
    <CodeEditor
      class="grow"
      :model-value="text"
      :language="task.target.kind === 'phoenix' ? 'sql' : 'json'"
      label="Raw mapping"
      readonly
    />
  </div>
</template>

<style scoped>
.definition {
  flex: 1;
  gap: 8px;
  min-height: 0;
  padding: 8px 12px 12px;
}
.differences {
  flex: none;
  max-height: 35%;
  overflow: auto;
}
.differences li {
  margin-bottom: 3px;
  padding: 3px 8px;
  border-radius: 5px;
  background: var(--tone-soft);
}
</style>
