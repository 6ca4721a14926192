<script setup lang="ts">
import CodeEditor from '../CodeEditor.vue'
import { columnWords, useMapping } from '../context'
import { orUnset } from '../paths'
import type { Block } from '../rows'

defineProps<{ block: Block; autofocus?: boolean }>()
const { edit, faultAt } = useMapping()
</script>

<template>
  <CodeEditor
    :model-value="block.shape.where"
    language="sql"
    label="Row filter"
    placeholder="All rows. Or a SQL condition, such as status <> 'void' AND total > 0"
    :words="columnWords(block)"
    :fault="faultAt(block, ['where'])"
    :autofocus="autofocus"
    @update:model-value="edit(block, ['where'], orUnset($event))"
  />
</template>
