<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { SourceStatus, TaskSummary } from '../../engine/api'
import { formatAgo, formatDuration } from '../format'
import { useApp } from '../stores/app'
import ResetDialog from './ResetDialog.vue'

const props = defineProps<{ summary: TaskSummary }>()
const app = useApp()
const resetting = ref(false)
const chosen = ref('')

const sources = computed(() =>
  Object.keys(props.summary.task.sources).map(
    (name): SourceStatus => props.summary.status.sources.find((source) => source.name === name) ?? { name },
  ),
)

const expires = computed(() => sources.value.some(({ expiresAt }) => expiresAt !== undefined))

function expiry({ expiresAt }: SourceStatus): string {
  if (expiresAt === undefined) return '–'
  return expiresAt > app.now ? `In about ${formatDuration((expiresAt - app.now) / 1000)}` : 'Probably already'
}
</script>

<template>
  <section class="card" aria-label="Log positions">
    <table class="data-table">
      <thead>
        <tr>
          <th>Source</th>
          <th>Checkpoint</th>
          <th>Last heard from</th>
          <th v-if="expires">The log loses it</th>
          <th><span class="sr-only">Actions</span></th>
        </tr>
      </thead>
      <tbody>
        <tr v-for="source in sources" :key="source.name">
          <th scope="row">{{ source.name }}</th>
          <td class="mono break">{{ source.position ?? '–' }}</td>
          <td class="nowrap">{{ source.heardAt ? formatAgo(source.heardAt, app.now) : '–' }}</td>
          <td v-if="expires" class="nowrap">{{ expiry(source) }}</td>
          <td class="num">
            <NButton size="small" @click="((chosen = source.name), (resetting = true))">Reset position</NButton>
          </td>
        </tr>
      </tbody>
    </table>
    <ResetDialog v-model:show="resetting" :summary="summary" :source="chosen" />
  </section>
</template>
