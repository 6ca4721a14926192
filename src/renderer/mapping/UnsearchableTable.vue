<script setup lang="ts">
import { computed } from 'vue'
import type { UnsearchableIn } from '../../engine/api'
import { formatCount } from '../format'

const props = defineProps<{ fields: UnsearchableIn['fields'] }>()

/** Fields that are not counted share a line where they share a reason. */
const lines = computed(() => {
  const byKey = new Map<string, { paths: string[]; reason: string; documents: string }>()
  for (const { path, reason, documents, atLeast } of props.fields) {
    const count = documents === undefined ? 'All' : `${atLeast ? 'At least ' : ''}${formatCount(documents)}`
    const key = documents === undefined ? reason : path
    byKey.set(key, { paths: [...(byKey.get(key)?.paths ?? []), path], reason, documents: count })
  }
  return [...byKey.values()]
})
</script>

<template>
  <table class="data-table">
    <thead>
      <tr>
        <th class="field">Field</th>
        <th>Why a search can miss it</th>
        <th class="num count">Documents</th>
      </tr>
    </thead>
    <tbody>
      <tr v-for="{ paths, reason, documents } in lines" :key="paths[0]">
        <th scope="row" class="mono break">{{ paths.join(', ') }}</th>
        <td>{{ reason }}</td>
        <td class="num nowrap count">{{ documents }}</td>
      </tr>
    </tbody>
  </table>
</template>

<style scoped>
.field {
  width: 25%;
}
.count {
  width: 130px;
  text-align: right;
}
</style>
