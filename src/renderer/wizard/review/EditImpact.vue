<script setup lang="ts">
import { computed } from 'vue'
import { formatCount, plural } from '../../format'
import { indexNoun } from '../../mapping/vocabulary'
import type { Checked } from '../context'
import FigureRow from './FigureRow.vue'

const props = defineProps<{ checked: Checked }>()

const FIGURES = [
  { key: 'changed', label: 'Documents changed' },
  { key: 'added', label: 'Added' },
  { key: 'removed', label: 'Deleted', tone: 'danger' },
  { key: 'rejected', label: 'Rows rejected', tone: 'warn' },
] as const

const impacts = computed(() => props.checked.indices.flatMap(({ impact }) => impact ?? []))
const approximate = computed(() => impacts.value.some((impact) => impact.approximate))
const figures = computed(() =>
  FIGURES.map((figure) => {
    const total = impacts.value.reduce((sum, impact) => sum + impact[figure.key], 0)
    const value = `${approximate.value && total > 0 ? '~' : ''}${formatCount(total)}`
    return { label: figure.label, value, tone: total > 0 && 'tone' in figure ? figure.tone : undefined }
  }),
)
const uncounted = computed(() => {
  const { changes, indices, task } = props.checked
  const changed = new Set(changes.flatMap(({ kind, index }) => (kind === 'changed' ? index : [])))
  const left = indices.filter(({ name, action, impact }) => action === 'resume' && !impact && changed.has(name))
  return left.length > 0 && `${plural(left.length, ...indexNoun(task.target.kind))} could not be estimated.`
})
</script>

<template>
  <section v-if="impacts.length" class="card" aria-labelledby="wizard-impact">
    <div class="card-head">
      <h2 id="wizard-impact" class="nowrap">What this edit does</h2>
      <span class="muted truncate">
        {{ approximate ? 'Estimated from a sample of rows.' : uncounted ? '' : 'Counted on every row.' }}
        {{ uncounted || '' }}
      </span>
    </div>
    <FigureRow :figures="figures" />
  </section>
</template>
