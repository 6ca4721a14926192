<script setup lang="ts">
import type { Problem } from '../../engine/api'
import type { Tone } from '../theme/tokens'
import CopyButton from './CopyButton.vue'
import NoticeBox from './NoticeBox.vue'

withDefaults(defineProps<{ problem: Problem; tone?: Tone }>(), { tone: 'danger' })
</script>

<template>
  <NoticeBox role="alert" :tone="tone" :title="problem.message">
    {{ problem.remedy }}
    <template #actions>
      <slot />
      <slot name="actions" />
      <CopyButton :text="`${problem.message}\n${problem.remedy}\n(${problem.code})`" label="Copy this message" />
    </template>
  </NoticeBox>
</template>
