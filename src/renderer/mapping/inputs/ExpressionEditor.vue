<script setup lang="ts">
import { snippetCompletion } from '@codemirror/autocomplete'
import { computed } from 'vue'
import type { DesignProblem } from '../../../engine/api'
import { engine } from '../../engine-client/client'
import { useRequest } from '../../engine-client/request'
import CodeEditor from '../CodeEditor.vue'
import { columnWords } from '../context'
import type { Block } from '../rows'

const props = defineProps<{
  block: Block
  label: string
  placeholder: string
  fault?: DesignProblem
  autofocus?: boolean
}>()
const text = defineModel<string>({ default: '' })

const functions = useRequest(() => engine.expressionFunctions())
void functions.run()

const words = computed(() => [
  ...columnWords(props.block),
  ...(functions.value ?? []).map(({ name, signature, help }) =>
    snippetCompletion(`${name}(\${})`, { label: name, detail: signature.slice(name.length), info: help }),
  ),
  ...['$table', '$database', '$source'].map((label) => ({ label, detail: 'where the row comes from' })),
])
</script>

<template>
  <CodeEditor
    v-model="text"
    language="expression"
    :label="label"
    :placeholder="placeholder"
    :words="words"
    :fault="fault"
    :autofocus="autofocus"
  />
</template>
