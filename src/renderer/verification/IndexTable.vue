<script setup lang="ts">
import { ChevronDown, ChevronRight } from '@lucide/vue'
import { computed, ref } from 'vue'
import type { Difference, IndexVerdict } from '../../engine/api'
import IconButton from '../components/IconButton.vue'
import PagerBar from '../components/PagerBar.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { formatCount, plural } from '../format'
import IndexDetails from './IndexDetails.vue'
import { KINDS, sumOf } from './verdict'

const props = defineProps<{ indices: IndexVerdict[]; countsOnly: boolean }>()

const PAGE = 20
const USUAL = ['missing', 'different', 'extra']
/** Trouble comes first, so that it is on the first page. */
const OUTCOMES = {
  failed: { rank: 0, label: 'Failed', tone: 'danger' },
  differ: { rank: 0, label: 'Differ', tone: 'danger' },
  changing: { rank: 1, label: 'Changing', tone: 'accent' },
  agree: { rank: 2, label: 'Agree', tone: 'ok' },
  pending: { rank: 2, label: 'Not yet', tone: 'neutral' },
} as const

const offset = ref(0)
const toggled = ref<Record<string, boolean>>({})
/** The rare kinds get a column only where they occur. */
const kinds = computed(() =>
  (Object.keys(KINDS) as Difference['kind'][]).filter(
    (kind) =>
      (!props.countsOnly && USUAL.includes(kind)) ||
      (!USUAL.includes(kind) && sumOf(props.indices, (index) => index[kind]) > 0),
  ),
)
const page = computed(() =>
  props.indices
    .toSorted((one, other) => OUTCOMES[one.outcome].rank - OUTCOMES[other.outcome].rank)
    .slice(offset.value, offset.value + PAGE),
)

const hasDetails = (index: IndexVerdict): boolean =>
  Boolean(
    index.problem ||
    index.kept ||
    index.unsearchable ||
    index.confidence ||
    index.ranges?.length ||
    index.totals?.length,
  )
const isOpen = (index: IndexVerdict): boolean =>
  hasDetails(index) &&
  (toggled.value[index.index] ??
    Boolean(
      index.problem ||
      index.kept ||
      index.unsearchable ||
      (props.countsOnly && index.ranges?.length) ||
      (index.confidence && props.indices.length === 1),
    ))
/** Until then, a zero would claim more than is known. */
const isSettled = ({ outcome }: IndexVerdict): boolean => outcome !== 'pending' && outcome !== 'failed'
const count = (value?: number): string => (value === undefined ? '–' : formatCount(value))

function gap({ sourceCount, targetCount }: IndexVerdict): string {
  if (sourceCount === undefined || targetCount === undefined || sourceCount === targetCount) return ''
  return (targetCount > sourceCount ? '+' : '−') + formatCount(Math.abs(targetCount - sourceCount))
}
</script>

<template>
  <table class="data-table" aria-label="Source and target, side by side">
    <thead>
      <tr>
        <th>Table</th>
        <th>Index</th>
        <th class="num">Source</th>
        <th class="num">Target</th>
        <th class="num">Gap</th>
        <th v-for="kind in kinds" :key="kind" class="num kind">{{ kind }}</th>
        <th class="outcome">Result</th>
      </tr>
    </thead>
    <tbody>
      <template v-for="index in page" :key="index.index">
        <tr>
          <td class="break name">
            {{
              index.tables.length > 2
                ? `${index.tables[0]} and ${index.tables.length - 1} more`
                : index.tables.join(', ')
            }}
          </td>
          <th scope="row" class="break muted">
            {{ index.standby ?? index.index }} <ToneBadge v-if="index.standby" tone="neutral">Standby</ToneBadge>
          </th>
          <td class="num">{{ count(index.sourceCount) }}</td>
          <td class="num">{{ count(index.targetCount) }}</td>
          <td class="num" :class="index.outcome === 'differ' ? 'toned tone-danger' : 'muted'">{{ gap(index) }}</td>
          <td v-for="kind in kinds" :key="kind" class="num" :class="index[kind] ? 'toned tone-danger' : 'muted'">
            {{ index[kind] || isSettled(index) ? formatCount(index[kind]) : '–' }}
          </td>
          <td class="outcome">
            <div class="row">
              <ToneBadge :tone="OUTCOMES[index.outcome].tone">{{ OUTCOMES[index.outcome].label }}</ToneBadge>
              <IconButton
                v-if="hasDetails(index)"
                size="tiny"
                :icon="isOpen(index) ? ChevronDown : ChevronRight"
                :label="`Details of ${index.index}`"
                :aria-expanded="isOpen(index)"
                @click="toggled[index.index] = !isOpen(index)"
              />
            </div>
          </td>
        </tr>
        <tr v-if="isOpen(index)" class="details">
          <td :colspan="6 + kinds.length"><IndexDetails :index="index" /></td>
        </tr>
      </template>
    </tbody>
    <tfoot v-if="indices.length > 1 && indices.every(isSettled)">
      <tr>
        <th scope="row" colspan="2">{{ plural(indices.length, 'index', 'indices') }}</th>
        <td class="num">{{ formatCount(sumOf(indices, (index) => index.sourceCount)) }}</td>
        <td class="num">{{ formatCount(sumOf(indices, (index) => index.targetCount)) }}</td>
        <td />
        <td v-for="kind in kinds" :key="kind" class="num">{{ formatCount(sumOf(indices, (index) => index[kind])) }}</td>
        <td />
      </tr>
    </tfoot>
  </table>
  <PagerBar v-model="offset" :total="indices.length" :size="PAGE" />
</template>

<style scoped>
tbody :is(th, td) {
  padding-block: 6px;
}
.kind {
  text-transform: capitalize;
}
.data-table .name {
  font-weight: 500;
}
.data-table .outcome {
  width: 146px;
  padding-left: 24px;
}
.outcome .row {
  justify-content: space-between;
}
.details {
  background: var(--bg);
}
tfoot {
  font-weight: 600;
}
</style>
