<script setup lang="ts">
import type { Difference } from '../../engine/api'

defineProps<{ fields: NonNullable<Difference['fields']>; masked?: boolean }>()
const SIDES = [
  { key: 'expected', label: 'Expected', tone: 'ok' },
  { key: 'found', label: 'Found', tone: 'danger' },
] as const
const MOST_CHARACTERS = 400
const clipped = (text: string): string => (text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text)
</script>

<template>
  <dl class="fields">
    <template v-for="field in fields" :key="field.path">
      <dt class="mono break">{{ field.path }}</dt>
      <dd v-if="masked" class="muted small masked">Values are masked</dd>
      <dd v-for="side in masked ? [] : SIDES" :key="side.key" :class="`tone-${side.tone}`">
        <span class="small muted">{{ side.label }}</span>
        <code v-if="field[side.key] !== undefined" class="break">{{ clipped(field[side.key]!) }}</code>
        <em v-else class="small muted">no such field</em>
      </dd>
    </template>
  </dl>
</template>

<style scoped>
.fields {
  display: grid;
  grid-template-columns: minmax(80px, 1fr) minmax(0, 2fr) minmax(0, 2fr);
  align-items: baseline;
  gap: 4px 12px;
}
dd {
  display: flex;
  align-items: baseline;
  gap: 6px;
}
.masked {
  grid-column: span 2;
}
code {
  padding: 0 5px;
  border-radius: 4px;
  background: var(--tone-soft);
  color: var(--tone);
  white-space: pre-wrap;
}
</style>
