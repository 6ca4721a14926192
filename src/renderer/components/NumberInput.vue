<script setup lang="ts">
import { NInputNumber } from 'naive-ui'

/** For optional keys: an empty field is undefined. */
const model = defineModel<number | undefined>({ required: true })
</script>

<template>
  <NInputNumber :value="model ?? null" :show-button="false" placeholder="" @update:value="model = $event ?? undefined">
    <template v-if="$slots.suffix" #suffix><slot name="suffix" /></template>
  </NInputNumber>
</template>
