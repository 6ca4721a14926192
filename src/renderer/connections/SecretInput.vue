<script setup lang="ts">
import { NInput } from 'naive-ui'
import { computed } from 'vue'

/** Undefined leaves a known secret as it is. An empty string removes it. */
const props = defineProps<{ known?: boolean }>()
const model = defineModel<string | undefined>({ required: true })
const kept = computed(() => props.known && model.value === undefined)
</script>

<template>
  <NInput
    type="password"
    :show-password-on="model ? 'click' : undefined"
    :value="model ?? ''"
    :placeholder="kept ? 'Saved. Type to replace.' : ''"
    :input-props="{ autocomplete: 'new-password' }"
    @update:value="model = $event || undefined"
  >
    <template v-if="kept" #suffix
      ><button type="button" class="link-button small" @click="model = ''">Remove</button></template
    >
  </NInput>
</template>
