<script setup lang="ts">
import { NInput } from 'naive-ui'
import { useId } from 'vue'

/** Free text with suggestions. An empty field is undefined. */
defineProps<{ suggestions: readonly string[]; placeholder?: string; label?: string }>()
const model = defineModel<string | undefined>({ required: true })
const list = useId()
</script>

<template>
  <span class="suggest">
    <NInput
      :value="model ?? ''"
      :placeholder="placeholder ?? ''"
      :input-props="{ list, spellcheck: false, autocomplete: 'off', 'aria-label': label }"
      @update:value="model = $event || undefined"
    />
    <datalist :id="list"><option v-for="word in suggestions" :key="word" :value="word" /></datalist>
  </span>
</template>

<style scoped>
.suggest {
  display: flex;
  min-width: 0;
}
</style>
