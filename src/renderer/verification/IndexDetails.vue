<script setup lang="ts">
import type { IndexVerdict } from '../../engine/api'
import ProblemNote from '../components/ProblemNote.vue'
import { formatCount, plural } from '../format'
import UnsearchableTable from '../mapping/UnsearchableTable.vue'

defineProps<{ index: IndexVerdict }>()
const MEASURES = { present: 'Values present', sum: 'Sum', min: 'Minimum', max: 'Maximum' }
</script>

<template>
  <div class="stack details">
    <ProblemNote v-if="index.problem" :problem="index.problem" />
    <p v-if="index.kept">
      No row gives {{ plural(index.kept, 'document') }}, which may belong to rejected rows or to a table that cannot be
      read. A repair deletes none of those.
    </p>
    <p v-if="index.confidence">{{ index.confidence }}</p>
    <div v-if="index.unsearchable" class="card"><UnsearchableTable :fields="index.unsearchable" class="small" /></div>
    <div v-if="index.ranges?.length" class="card">
      <table class="data-table small">
        <caption>
          Key ranges that hold the difference
        </caption>
        <thead>
          <tr>
            <th>Table</th>
            <th>From</th>
            <th>To</th>
            <th class="num">Source</th>
            <th class="num">Target</th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="(range, at) in index.ranges" :key="at">
            <td>{{ range.table }}</td>
            <td class="mono break">{{ range.from }}</td>
            <td class="mono break">{{ range.to }}</td>
            <td class="num">{{ formatCount(range.source) }}</td>
            <td class="num">{{ formatCount(range.target) }}</td>
          </tr>
        </tbody>
      </table>
    </div>
    <div v-if="index.totals?.length" class="card">
      <table class="data-table small">
        <caption>
          Totals that each server computed by itself
        </caption>
        <thead>
          <tr>
            <th>Field</th>
            <th>Measure</th>
            <th class="num">Source</th>
            <th class="num">Target</th>
            <th class="num">Result</th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="(total, at) in index.totals" :key="at">
            <td class="mono break">{{ total.field }}</td>
            <td>{{ MEASURES[total.measure] }}</td>
            <td class="num">{{ total.source }}</td>
            <td class="num">{{ total.target }}</td>
            <td class="num toned" :class="total.agree ? 'tone-ok' : 'tone-danger'">
              {{ total.agree ? 'Agree' : 'Differ' }}
            </td>
          </tr>
        </tbody>
      </table>
    </div>
  </div>
</template>

<style scoped>
.details {
  padding: 6px 0;
}
caption {
  padding: 10px 16px 0;
  font-weight: 600;
  text-align: left;
}
.data-table :is(th, td) {
  padding-block: 4px;
}
</style>
