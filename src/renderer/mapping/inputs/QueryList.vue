<script setup lang="ts">
import { X } from '@lucide/vue'
import { ref } from 'vue'
import type { DesignProblem } from '../../../engine/api'
import IconButton from '../../components/IconButton.vue'
import CodeEditor from '../CodeEditor.vue'

/** The statements of a query source. Blank ones are shown but not reported. */
defineProps<{ fault?: DesignProblem }>()
const model = defineModel<string[]>({ required: true })
const texts = ref(model.value.length ? [...model.value] : [''])

function change(at: number, text?: string): void {
  texts.value.splice(at, 1, ...(text === undefined ? [] : [text]))
  model.value = texts.value.filter((query) => query.trim())
}
</script>

<template>
  <div class="stack queries">
    <div v-for="(text, at) in texts" :key="at" class="row">
      <CodeEditor
        class="grow"
        :model-value="text"
        language="sql"
        :autofocus="!text"
        :label="`Query ${at + 1}`"
        placeholder="SELECT id, title FROM shop.products WHERE id < 1000000"
        :fault="(fault?.path?.[1] ?? 0) === at ? fault : undefined"
        @update:model-value="change(at, $event)"
      />
      <IconButton v-if="texts.length > 1" :icon="X" :label="`Remove query ${at + 1}`" @click="change(at)" />
    </div>
    <p class="small muted">
      <button type="button" class="link-button" @click="texts.push('')">Add another</button>
      · Queries run in parallel, read-only, and must give the same columns.
    </p>
  </div>
</template>

<style scoped>
.queries {
  gap: 6px;
}
.row {
  align-items: flex-start;
}
</style>
