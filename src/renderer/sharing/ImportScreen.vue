<script setup lang="ts">
import { FileInput, FileText } from '@lucide/vue'
import { NButton, NInput } from 'naive-ui'
import { computed, onScopeDispose, reactive, ref, useTemplateRef, watch } from 'vue'
import NoticeBox from '../components/NoticeBox.vue'
import PageHeader from '../components/PageHeader.vue'
import ProblemNote from '../components/ProblemNote.vue'
import ConnectionPicker from '../connections/ConnectionPicker.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import FileProblems from './FileProblems.vue'
import ImportReview from './ImportReview.vue'
import { droppedFile, textOf } from './incoming'

const TYPING_PAUSE_MS = 300
const text = ref('')
const origin = ref<string>()
const editing = ref(true)
const needsEnds = ref(false)
const ends = reactive<{ source?: string; target?: string }>({})
const picker = useTemplateRef('picker')
const editor = useTemplateRef('editor')

let previews = 0
const preview = useRequest(async (asked: string) => {
  const { source, target } = ends
  const answer = await engine.previewImport(asked, source && target ? { source, target } : undefined)
  needsEnds.value = Boolean(answer.needsEnds || (needsEnds.value && source && target))
  return { ...answer, text: asked, key: ++previews }
})
const reviewable = computed(
  () => preview.value && preview.value.tasks.length > 0 && preview.value.problems.length === 0,
)

let timer: ReturnType<typeof setTimeout> | undefined
watch([text, ends], () => {
  clearTimeout(timer)
  preview.reset()
  if (text.value.trim()) timer = setTimeout(() => preview.run(text.value), TYPING_PAUSE_MS)
  else needsEnds.value = false
})
onScopeDispose(() => clearTimeout(timer))

const reading = useRequest(async (file: File) => {
  text.value = await textOf(file)
  origin.value = file.name
  editing.value = false
})

watch(
  droppedFile,
  (file) => {
    if (file) void reading.run(file)
    droppedFile.value = undefined
  },
  { immediate: true },
)
watch(
  () => preview.value?.problems.length,
  (count) => count && (editing.value = true),
)

function pick(): void {
  const file = picker.value?.files?.[0]
  if (file) void reading.run(file).then(() => picker.value && (picker.value.value = ''))
}

function selectLine(line: number): void {
  const area = editor.value?.textareaElRef
  const lines = text.value.split(/\r?\n/)
  const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0)
  area?.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0))
  area?.focus()
  area?.scrollTo({ top: ((line - 3) / lines.length) * area.scrollHeight })
}
</script>

<template>
  <div class="page">
    <PageHeader title="Import" subtitle="A task file in YAML or JSON, a hand-over, or an LTS job." />
    <div class="page-body">
      <div class="stack column">
        <div class="card card-body stack">
          <div class="row">
            <component :is="origin ? FileText : FileInput" :size="18" class="muted" />
            <span class="grow truncate">{{
              origin ?? 'Drop a file on this window, choose one, or paste its text below.'
            }}</span>
            <NButton v-if="text" quaternary @click="editing = !editing">{{
              editing ? 'Hide the text' : 'Show the text'
            }}</NButton>
            <NButton :type="text ? 'default' : 'primary'" @click="picker?.click()">Choose a file</NButton>
            <input ref="picker" type="file" accept=".yaml,.yml,.json,.json5,.txt" hidden @change="pick" />
          </div>
          <NInput
            v-if="editing || !text"
            ref="editor"
            v-model:value="text"
            type="textarea"
            class="mono"
            :rows="reviewable || needsEnds ? 5 : 12"
            placeholder="version: 1"
            :input-props="{ 'aria-label': 'Task file text', spellcheck: false }"
          />
        </div>
        <ProblemNote v-if="reading.problem ?? preview.problem" :problem="(reading.problem ?? preview.problem)!" />
        <FileProblems v-if="preview.value" :problems="preview.value.problems" @locate="selectLine" />
        <template v-if="needsEnds">
          <NoticeBox title="This is an LTS job, which names no servers."
            >Choose the source and the target that it should use.</NoticeBox
          >
          <div class="form-grid">
            <section v-for="role in ['source', 'target'] as const" :key="role" class="card" :aria-label="`The ${role}`">
              <div class="card-head">
                <h2>{{ role === 'source' ? 'Source' : 'Target' }}</h2>
              </div>
              <ConnectionPicker v-model="ends[role]" class="card-body" :role="role" />
            </section>
          </div>
        </template>
        <ImportReview
          v-if="preview.value && reviewable"
          :key="preview.value.key"
          :text="preview.value.text"
          :imported="preview.value.tasks"
        />
      </div>
    </div>
  </div>
</template>

<style scoped>
.column {
  max-width: 1020px;
}
</style>
