<script setup lang="ts">
import { NInput } from 'naive-ui'

/** For optional keys: an empty field is undefined. */
const model = defineModel<string | undefined>({ required: true })
</script>

<template>
  <NInput
    :value="model ?? ''"
    placeholder=""
    :input-props="{ spellcheck: false, autocomplete: 'off' }"
    @update:value="model = $event || undefined"
  />
</template>
