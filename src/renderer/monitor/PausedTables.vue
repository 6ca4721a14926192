<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { Problem, TaskSummary } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import { taskRoute } from '../app/routes'
import ProblemNote from '../components/ProblemNote.vue'
import { askConsent } from '../consent/ask-consent'
import { engine } from '../engine-client/client'
import { plural } from '../format'
import { canRebuildAgain, isGeneration } from './rebuilds'
import RebuildDialog from './RebuildDialog.vue'

const props = defineProps<{ summary: TaskSummary }>()

const MOST_SHOWN = 3
const CHOOSE = 'Nothing is written to it until you choose what becomes of its documents.'
const BEING_REBUILT = 'The rebuild below replaces this copy, which gets no changes meanwhile.'
const attempt = useAttempt()
const all = ref(false)
const rebuilding = ref(false)
const chosen = ref('')

/** One for each index, since its shards are paused and retried together. */
const paused = computed(() => {
  const problems = new Map<string, Problem>()
  for (const { index, label, problem } of props.summary.status.tables) {
    if (!problem || problems.has(index)) continue
    const rebuilt = problem.code === 'mapping-conflict' && isGeneration(props.summary, index)
    const remedy = rebuilt ? BEING_REBUILT : problem.code === 'index-occupied' ? CHOOSE : problem.remedy
    problems.set(index, { code: problem.code, message: `${label} is paused. ${problem.message}`, remedy })
  }
  return [...problems]
})
const retry = (index: string) =>
  attempt(() => engine.reloadTask(props.summary.task.name, [index]), `Trying ${index} again.`)
</script>

<template>
  <ProblemNote
    v-for="[index, problem] in all ? paused : paused.slice(0, MOST_SHOWN)"
    :key="index"
    :problem="problem"
    tone="warn"
  >
    <NButton
      v-if="problem.code === 'mapping-conflict' && canRebuildAgain(summary, index)"
      size="small"
      type="primary"
      @click="((chosen = index), (rebuilding = true))"
      >Rebuild</NButton
    >
    <NButton
      v-if="problem.code === 'index-occupied'"
      size="small"
      type="primary"
      @click="askConsent(summary.task.name, [index])"
      >Choose…</NButton
    >
    <NButton size="small" @click="$router.push(taskRoute(summary.task.name, 'edit'))">Edit task</NButton>
    <NButton size="small" @click="retry(index)">Retry</NButton>
  </ProblemNote>
  <p v-if="paused.length > MOST_SHOWN">
    <button type="button" class="link-button" @click="all = !all">
      {{
        all ? 'Show fewer' : `Show ${plural(paused.length - MOST_SHOWN, 'more paused index', 'more paused indices')}`
      }}
    </button>
  </p>
  <RebuildDialog v-model:show="rebuilding" :task="summary.task.name" :index="chosen" />
</template>
