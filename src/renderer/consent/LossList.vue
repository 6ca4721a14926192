<script setup lang="ts">
import type { IndexOutlook, Loss } from '../../engine/api'
import { formatCount, plural } from '../format'

defineProps<{ cluster: string; indices: IndexOutlook[] }>()

function describe({ lost, documents, approximate }: Loss): string {
  if (lost === documents && !approximate) return plural(documents, 'document')
  return `${approximate ? 'about ' : ''}${formatCount(lost)} of ${plural(documents, 'document')}`
}
</script>

<template>
  <p>
    These documents on <strong class="break">{{ cluster }}</strong> will be deleted. That cannot be undone.
  </p>
  <dl class="losses" tabindex="0" aria-label="Documents to delete">
    <div v-for="{ name, loss } in indices" :key="name" class="row">
      <dt class="mono break grow">{{ name }}</dt>
      <dd class="num nowrap">{{ loss && describe(loss) }}</dd>
    </div>
  </dl>
  <p class="small muted">This covers only this list, once. For anything else the task asks again.</p>
</template>

<style scoped>
.losses {
  max-height: 160px;
  padding: 8px 12px;
  overflow: auto;
  border-radius: 6px;
  background: var(--danger-soft);
}
dd {
  font-weight: 600;
}
</style>
