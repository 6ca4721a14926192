<script setup lang="ts">
import { ChevronLeft, ChevronRight } from '@lucide/vue'
import { watch } from 'vue'
import { formatCount } from '../format'
import IconButton from './IconButton.vue'

const props = defineProps<{ total: number; size: number }>()
const offset = defineModel<number>({ required: true })

watch(
  () => props.total,
  (total) => offset.value >= total && (offset.value = 0),
)
</script>

<template>
  <div v-if="total > size" class="row pager">
    <span class="small muted num"
      >{{ formatCount(offset + 1) }}–{{ formatCount(Math.min(total, offset + size)) }} of {{ formatCount(total) }}</span
    >
    <IconButton :icon="ChevronLeft" label="Previous page" :disabled="offset === 0" @click="offset -= size" />
    <IconButton :icon="ChevronRight" label="Next page" :disabled="offset + size >= total" @click="offset += size" />
  </div>
</template>

<style scoped>
.pager {
  justify-content: flex-end;
  padding: 6px 12px;
  border-top: 1px solid var(--border);
}
</style>
