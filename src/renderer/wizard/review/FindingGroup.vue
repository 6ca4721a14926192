<script setup lang="ts">
import { computed, ref } from 'vue'
import type { Finding } from '../../../engine/api'
import FindingList from '../../components/FindingList.vue'
import { formatCount } from '../../format'
import { labelOf } from '../../mapping/rows'
import { useWizard } from '../context'

const props = defineProps<{ title: string; findings: Finding[] }>()
const { selection, focus, step } = useWizard()

const PAGE = 100
const limit = ref(PAGE)

/** What to show in the mapping step for a finding about an index or a table. */
const subjects = computed(() => {
  const entries = (selection.outline.value?.indices ?? []).flatMap(({ name, parts }) =>
    parts.flatMap(({ rule, source, tables }) => [
      [name, { rule, source, table: tables[0] }] as const,
      ...tables.map((table) => [labelOf(table), { rule, source, table }] as const),
    ]),
  )
  return new Map(entries)
})
const shown = computed(() => props.findings.slice(0, limit.value))

function open(subject: string): void {
  focus.value = subjects.value.get(subject)
  step.value = 'mapping'
}
</script>

<template>
  <section v-if="findings.length" class="card" :aria-label="title">
    <div class="card-head">
      <h2>{{ title }}</h2>
      <span class="muted num">{{ formatCount(findings.length) }}</span>
    </div>
    <FindingList v-slot="{ finding }" class="findings" :findings="shown">
      <p v-if="(finding.level === 'error' || finding.level === 'warning') && subjects.has(finding.subject)">
        <button type="button" class="link-button" @click="open(finding.subject)">Open its mapping</button>
      </p>
    </FindingList>
    <p v-if="findings.length > limit" class="card-body">
      <button type="button" class="link-button" @click="limit += PAGE * 5">Show more</button>
    </p>
  </section>
</template>

<style scoped>
.findings {
  padding: 0 16px;
}
</style>
