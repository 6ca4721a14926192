<script setup lang="ts" generic="Item">
import { computed, onActivated, onBeforeUnmount, onMounted, ref, useTemplateRef } from 'vue'

/** Draws only the rows in view. Give it a height or a max-height, and give each row `rowHeight` pixels. */
const props = defineProps<{ items: readonly Item[]; rowHeight: number; label: string }>()

const SPARE_ROWS = 6
const viewport = useTemplateRef('viewport')
const top = ref(0)
const height = ref(600)
const count = computed(() => Math.ceil(height.value / props.rowHeight) + 2 * SPARE_ROWS)
const first = computed(() =>
  Math.max(0, Math.min(Math.floor(top.value / props.rowHeight) - SPARE_ROWS, props.items.length - count.value)),
)
const visible = computed(() => props.items.slice(first.value, first.value + count.value))

const observer = new ResizeObserver(() => (height.value = viewport.value?.clientHeight ?? 0))
onMounted(() => viewport.value && observer.observe(viewport.value))
onActivated(() => viewport.value?.scrollTo({ top: top.value }))
onBeforeUnmount(() => observer.disconnect())
</script>

<template>
  <div
    ref="viewport"
    class="viewport"
    role="group"
    tabindex="0"
    :aria-label="label"
    @scroll.passive="top = viewport?.scrollTop ?? 0"
  >
    <div :style="{ height: `${items.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }">
      <template v-for="(item, at) in visible" :key="first + at"><slot :item="item" :index="first + at" /></template>
    </div>
  </div>
</template>

<style scoped>
.viewport {
  position: relative;
  min-height: 0;
  overflow: auto;
  overflow-anchor: none;
  outline-offset: -2px;
}
</style>
