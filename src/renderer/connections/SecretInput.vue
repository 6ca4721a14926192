<script setup lang="ts">
import { NInput } from 'naive-ui'

defineProps<{ known?: boolean }>()
const model = defineModel<string | undefined>({ required: true })
</script>

<template>
  <NInput
    type="password"
    show-password-on="click"
    :value="model ?? ''"
    :placeholder="known ? 'Saved. Type to replace it.' : ''"
    :input-props="{ autocomplete: 'new-password' }"
    @update:value="model = $event || undefined"
  />
</template>
