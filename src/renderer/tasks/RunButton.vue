<script setup lang="ts">
import { Pause, Play } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { TaskStatus } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import { engine, link } from '../engine-client/client'
import { isLive } from './health'
import { startTask } from './start'

const props = defineProps<{ status: TaskStatus; size?: 'small' }>()
const attempt = useAttempt()
const busy = ref(false)
const live = computed(() => isLive(props.status.state))
const label = computed(() => (live.value ? 'Pause' : props.status.state.kind === 'paused' ? 'Resume' : 'Start'))

async function toggle(): Promise<void> {
  const { name } = props.status
  busy.value = true
  await attempt(() => (live.value ? engine.pauseTask(name) : startTask(name)))
  busy.value = false
}
</script>

<template>
  <NButton
    :size="size"
    :type="live || size ? 'default' : 'primary'"
    :loading="busy"
    :disabled="link !== 'up'"
    :style="{ minWidth: size && '94px' }"
    @click="toggle"
  >
    <template #icon><component :is="live ? Pause : Play" :size="14" /></template>{{ label }}
  </NButton>
</template>
