<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import CodeEditor from '../CodeEditor.vue'
import { columnWords, useMapping } from '../context'
import { orUnset } from '../paths'
import type { Block } from '../rows'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block }>()
defineEmits<{ next: [] }>()
const { planned, edit, faultAt } = useMapping()

const STARTER = `// Return the row, null to drop it, or an array of rows.
function transform(row, { table, database }) {
  return row
}
`
const code = computed(() => props.block.rule.code)
/** Once the user has typed, an empty editor stays empty. */
const touched = ref(false)
const sample = computed(() => (code.value ? planned.value?.sample : undefined))

function write(text: string): void {
  touched.value = true
  edit(props.block, ['code'], orUnset(text))
}
</script>

<template>
  <PanelFrame title="Custom code" subtitle="No files, network, clock or randomness">
    <template #actions>
      <NButton v-if="code" size="small" quaternary @click="edit(block, ['code'], undefined)">Remove code</NButton>
      <NButton size="small" :disabled="(planned?.samples ?? 0) < 2" @click="$emit('next')">Try the next row</NButton>
    </template>
    <div class="halves">
      <CodeEditor
        :model-value="code ?? (touched ? '' : STARTER)"
        language="js"
        label="Custom code"
        :words="columnWords(block)"
        :fault="faultAt(block, ['code'])"
        autofocus
        @update:model-value="write"
      />
      <div class="log mono break" role="log" aria-label="Log" tabindex="0">
        <p v-for="(line, at) in sample?.log" :key="at">{{ line }}</p>
        <p v-if="sample?.problem" class="toned tone-danger">{{ sample.problem.message }}</p>
        <p v-else-if="!sample?.log.length" class="muted">
          What console.log writes for the row on the right appears here.
        </p>
      </div>
    </div>
  </PanelFrame>
</template>

<style scoped>
.halves {
  display: grid;
  grid-template-columns: minmax(0, 5fr) minmax(0, 2fr);
  grid-template-rows: 200px;
  gap: 10px;
}
.log {
  padding: 6px 10px;
  overflow: auto;
  border: 1px solid var(--border);
  border-radius: 6px;
  background: var(--sunken);
  font-size: 11.5px;
  white-space: pre-wrap;
}
</style>
