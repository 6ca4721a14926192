<script setup lang="ts">
import { Search } from '@lucide/vue'
import { NInput } from 'naive-ui'

defineProps<{ label: string }>()
const query = defineModel<string>({ required: true })
</script>

<template>
  <NInput
    v-model:value="query"
    size="small"
    style="width: 200px"
    :placeholder="label"
    :input-props="{ 'aria-label': label, spellcheck: false }"
    @keydown.esc="query = ''"
  >
    <template #prefix><Search :size="13" class="muted" /></template>
  </NInput>
</template>
