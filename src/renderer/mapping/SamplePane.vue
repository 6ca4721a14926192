<script setup lang="ts">
import { ArrowDown, ChevronLeft, ChevronRight } from '@lucide/vue'
import { NInput } from 'naive-ui'
import { computed, ref, useTemplateRef, watch } from 'vue'
import CopyButton from '../components/CopyButton.vue'
import IconButton from '../components/IconButton.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { useMapping } from './context'
import { documentLines } from './document-lines'
import type { MapRow } from './rows'

/** `lit` is the row of the canvas to point out here. */
const props = defineProps<{ lit?: MapRow }>()
const row = defineModel<number | string>('row', { required: true })

const { preview, planned, fields } = useMapping()
const litPath = computed(() => props.lit && (fields.value.get(props.lit.key) ?? props.lit).path)
const pane = useTemplateRef('pane')
const key = ref('')
const sample = computed(() => planned.value?.sample)
const count = computed(() => planned.value?.samples ?? 0)
const stale = computed(() => preview.value !== planned.value)
const documents = computed(() =>
  (sample.value?.documents ?? []).map((document) => ({ ...document, lines: documentLines(document.body) })),
)

function turn(by: number): void {
  key.value = ''
  row.value = typeof row.value === 'number' ? (row.value + by + count.value) % count.value : 0
}

watch(
  () => props.lit?.key,
  () => {
    for (const part of pane.value?.querySelectorAll<HTMLElement>('.scroll') ?? []) {
      const line = part.querySelector<HTMLElement>('.lit')
      if (line && Math.abs(line.offsetTop - part.scrollTop - part.clientHeight / 2) > part.clientHeight / 2 - 24) {
        part.scrollTop = line.offsetTop - part.clientHeight / 2
      }
    }
  },
  { flush: 'post' },
)
</script>

<template>
  <div ref="pane" class="sample" :class="{ stale }">
    <div class="row bar">
      <h3 class="grow">Source row</h3>
      <NInput
        v-model:value="key"
        class="key"
        size="tiny"
        :placeholder="sample ? `Key ${sample.key}` : 'Key'"
        :input-props="{ 'aria-label': 'Show the row with this key' }"
        @update:value="row = $event || 0"
      />
      <IconButton :icon="ChevronLeft" label="Previous row" :disabled="count < 2" @click="turn(-1)" />
      <IconButton :icon="ChevronRight" label="Next row" :disabled="count < 2" @click="turn(1)" />
    </div>
    <div class="scroll cells" tabindex="0" role="group" aria-label="Source row">
      <template v-for="({ table, cells }, at) in sample?.rows" :key="at">
        <p v-if="sample!.rows.length > 1" class="small muted text">{{ table }}</p>
        <div
          v-for="{ column, value } in cells"
          :key="column"
          class="pair mono"
          :class="{ lit: lit?.column?.name === column && !lit.block.embed }"
        >
          <span class="muted truncate">{{ column }}</span>
          <span class="truncate" :class="{ null: value === null }" :title="value ?? undefined">{{
            value ?? 'NULL'
          }}</span>
        </div>
      </template>
      <p v-if="!sample?.rows.length" class="muted text">
        <template v-if="!planned">Waiting for a mapping that can run.</template>
        <template v-else-if="key">No row has this key, or the filter leaves it out.</template>
        <template v-else-if="!sample">No rows yet, or none that pass the filter.</template>
        <template v-else>This row cannot be looked up again, since it has no key.</template>
      </p>
    </div>

    <div class="row bar becomes">
      <ArrowDown :size="14" class="muted" />
      <h3>{{ documents.length > 1 ? `${documents.length} documents` : 'Document' }}</h3>
      <span class="grow small toned tone-warn truncate">{{ stale && planned ? 'Out of date' : '' }}</span>
      <CopyButton v-if="documents[0]" :text="documents.map(({ body }) => body).join('\n')" label="Copy the document" />
    </div>
    <div class="scroll document" tabindex="0" role="group" aria-label="Document">
      <ProblemNote v-if="sample?.problem" class="problem" :problem="sample.problem" />
      <p v-else-if="sample && !documents.length" class="muted text">This row makes no document.</p>
      <template v-for="(document, n) in documents" :key="n">
        <div class="code mono id" :class="{ lit: lit?.kind === 'id' }">
          <span class="muted">_id </span><strong>{{ document.id }}</strong>
        </div>
        <div
          v-for="(line, at) in document.lines"
          :key="at"
          class="code mono"
          :class="{ lit: litPath && `${line.path}.`.startsWith(`${litPath}.`) }"
          :style="{ '--depth': line.depth }"
        >
          <span v-if="line.name !== undefined" class="name">{{ `${line.name}: ` }}</span>
          <span :class="line.kind">{{ line.text }}</span>
        </div>
      </template>
    </div>
  </div>
</template>

<style scoped>
.sample {
  display: flex;
  flex: 1;
  flex-direction: column;
  min-height: 0;
}
.bar {
  flex: none;
  gap: 2px;
  height: 38px;
  padding: 0 8px 0 14px;
}
h3 {
  font-size: 12.5px;
}
.becomes {
  gap: 6px;
  border-top: 1px solid var(--border);
}
.key {
  width: 108px;
  margin-right: 4px;
}
.scroll {
  position: relative;
  padding-bottom: 8px;
  overflow: auto;
  outline-offset: -2px;
}
.cells {
  flex: none;
  max-height: 32%;
}
.document {
  flex: 1;
}
.pair,
.code {
  font-size: 11.5px;
  line-height: 20px;
}
.pair {
  display: grid;
  grid-template-columns: minmax(0, 2fr) minmax(0, 3fr);
  gap: 10px;
}
.pair,
.text {
  padding: 0 14px;
}
.problem {
  margin: 0 10px;
}
.code {
  padding: 0 14px 0 calc(28px + var(--depth, 0) * 14px);
  overflow-wrap: anywhere;
  text-indent: -14px;
}
.lit {
  background: var(--accent-soft);
}
.string {
  color: var(--ok);
}
.number {
  color: var(--warn);
}
.literal {
  color: var(--production);
}
.mark,
.null,
.stale .code * {
  color: var(--text-3);
}
.null {
  font-style: italic;
}
</style>
