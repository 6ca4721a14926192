<script setup lang="ts">
import { Search, SearchX } from '@lucide/vue'
import { NButton, NInput } from 'naive-ui'
import { computed, ref, shallowRef, useTemplateRef, watch } from 'vue'
import { useRoute, useRouter } from 'vue-router'
import type { TaskSummary } from '../../engine/api'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import EmptyState from '../components/EmptyState.vue'
import PagerBar from '../components/PagerBar.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine, onEngineUp } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatCount, formatLag, plural } from '../format'
import { unlockTask } from '../tasks/start'
import InspectDialog from '../verification/InspectDialog.vue'
import HitRow from './HitRow.vue'
import WordTrials from './WordTrials.vue'

const props = defineProps<{ summary: TaskSummary }>()

const PAGE = 10
const route = useRoute()
const router = useRouter()
const name = computed(() => props.summary.task.name)
const typed = ref('')
/** The query of the hits that are shown. Paging keeps it, whatever has been typed since. */
let asked = ''
const offset = ref(0)
const form = useTemplateRef('form')
const inspecting = ref(false)
const opened = shallowRef<{ index: string; id: string }>()

const indices = useRequest(() => engine.listIndices(name.value))
const options = computed(() => indices.value?.map((value) => ({ value, label: value })) ?? [])
const index = computed({
  get: () => indices.value?.find((one) => one === route.query.index) ?? indices.value?.[0],
  set: (index) => void router.replace({ query: { index } }),
})
const found = useRequest(() =>
  engine.search(name.value, index.value!, { query: asked, offset: offset.value, limit: PAGE }),
)
const problem = computed(() => indices.problem ?? found.problem)

function turnTo(start: number): void {
  offset.value = start
  form.value?.scrollIntoView({ block: 'end' })
  if (index.value !== undefined) void found.run()
}

function submit(): void {
  asked = typed.value
  if (index.value === undefined) void indices.run()
  else turnTo(0)
}

function onEnter(event: KeyboardEvent): void {
  if (event.shiftKey || event.isComposing) return
  event.preventDefault()
  submit()
}

function open(id: string): void {
  opened.value = { index: found.value!.index, id }
  inspecting.value = true
}

onEngineUp(indices.run)
watch(() => props.summary.status.tables.length, indices.run)
watch(index, (chosen) => chosen !== undefined && (found.reset(), submit()))
</script>

<template>
  <form ref="form" class="ask" role="search" @submit.prevent="submit">
    <div class="row">
      <ChoiceSelect v-if="options.length" v-model="index" class="index" aria-label="Index" :options="options" />
      <NInput
        v-model:value="typed"
        class="grow"
        type="textarea"
        :autosize="{ minRows: 1, maxRows: 12 }"
        placeholder="Words, a query string or JSON"
        :input-props="{ 'aria-label': 'Query', 'aria-describedby': 'query-help', spellcheck: false }"
        @keydown.enter="onEnter"
      />
      <NButton type="primary" attr-type="submit" :loading="found.busy || indices.busy"
        ><template #icon><Search :size="15" /></template>Search</NButton
      >
    </div>
    <p id="query-help" class="small muted">
      Such as <code>red door</code>, <code>name:do* AND price:&gt;10</code> or <code>{"match": {"name": "door"}}</code>.
      Shift+Enter starts a new line.
    </p>
  </form>
  <ProblemNote v-if="problem" :problem="problem">
    <NButton
      v-if="problem.code === 'secret-missing'"
      size="small"
      @click="unlockTask(name).then((given) => given && submit())"
      >Enter it</NButton
    >
  </ProblemNote>
  <section v-else-if="found.value" class="card" aria-label="Hits" :aria-busy="found.busy">
    <div class="card-head" role="status">
      <h2>{{ found.value.total ? plural(found.value.total, 'hit') : 'No hits' }}</h2>
      <span class="grow muted">
        {{ found.value.note }}
        <template v-if="found.value.reachable < found.value.total"
          >The server gives the first {{ formatCount(found.value.reachable) }}.</template
        >
      </span>
      <span class="small muted num">{{ formatLag(found.value.tookMs) }}</span>
    </div>
    <ol v-if="found.value.hits.length" class="plain-list divided">
      <HitRow v-for="(hit, at) in found.value.hits" :key="at" :hit="hit" @open="open(hit.id)" />
    </ol>
    <WordTrials v-else-if="found.value.words.length" :words="found.value.words" />
    <EmptyState v-else :icon="SearchX" title="No document matches" />
    <PagerBar :model-value="offset" :total="found.value.reachable" :size="PAGE" @update:model-value="turnTo" />
  </section>
  <div v-else-if="indices.value?.length === 0" class="card">
    <EmptyState :icon="SearchX" title="This task has no index" text="None of its rules takes a table." />
  </div>
  <InspectDialog v-model:show="inspecting" :status="summary.status" :document="opened" />
</template>

<style scoped>
.ask {
  display: grid;
  gap: 6px;
}
.ask .row {
  align-items: flex-start;
}
.index {
  max-width: 30%;
}
</style>
