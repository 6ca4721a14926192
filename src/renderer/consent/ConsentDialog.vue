<script setup lang="ts">
import { LoaderCircle } from '@lucide/vue'
import { computed, ref, watch } from 'vue'
import type { Choice } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import NoticeBox from '../components/NoticeBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { useTasks } from '../stores/tasks'
import { asked } from './ask-consent'
import ChoicePicker from './ChoicePicker.vue'
import { CHOICES, consenting, destroys } from './choices'
import LossList from './LossList.vue'

const MOST_SHOWN = 5

const tasks = useTasks()
const choice = ref<Choice>()
const review = useRequest(() =>
  engine.reviewConsent(tasks.named(asked.value!.task)!.task, choice.value, asked.value!.indices),
)
/** Never the answer to an earlier choice. */
const current = computed(() => (review.busy ? undefined : review.value))
const listed = computed(() => consenting(current.value?.indices))

function close(given: boolean): void {
  asked.value?.answer(given)
  asked.value = choice.value = undefined
  review.reset()
}

async function give(): Promise<void> {
  await engine.giveConsents(
    asked.value!.task,
    listed.value.map(({ consent }) => consent!),
  )
  close(true)
}

watch([asked, choice], () => asked.value && review.run())
</script>

<template>
  <ConfirmDialog
    :show="!!asked"
    title="What becomes of the existing documents?"
    :confirm="choice ? CHOICES[choice].label : 'Confirm'"
    :action="give"
    :danger="destroys(choice)"
    :typed="destroys(choice) && listed.length ? asked?.task : undefined"
    :disabled="!listed.length || !!current?.obstacle"
    :width="560"
    @update:show="close(false)"
  >
    <div v-if="review.value" class="stack questions">
      <p v-for="{ name, question } in review.value.indices.slice(0, MOST_SHOWN)" :key="name" class="break">
        {{ question }}
      </p>
      <p v-if="review.value.indices.length > MOST_SHOWN" class="muted">
        The same holds for {{ review.value.indices.length - MOST_SHOWN }} more.
      </p>
    </div>
    <NoticeBox v-if="current?.indices.length === 0" title="Nothing waits for a choice any more." />
    <ChoicePicker v-else v-model="choice" />
    <ProblemNote v-if="review.problem ?? current?.obstacle" :problem="(review.problem ?? current?.obstacle)!" />
    <p v-else-if="!current" class="row muted" role="status">
      <LoaderCircle :size="16" class="spin" />Checking both servers…
    </p>
    <LossList v-else-if="destroys(choice) && listed.length" :cluster="current.cluster" :indices="listed" />
  </ConfirmDialog>
</template>

<style scoped>
.questions {
  gap: 4px;
}
</style>
