<script setup lang="ts">
import { computed } from 'vue'
import { useMapping } from './context'
import { LINK_KINDS, type Link } from './links'

const props = defineProps<{
  links: Link[]
  width: number
  /** The heights in view. */
  from: number
  to: number
  /** Draws brackets that leave and meet the right edge, not lines from edge to edge. */
  brackets?: boolean
}>()

const { opened, pointed } = useMapping()
const isLit = ({ rows }: Link): boolean => rows.some((key) => key === pointed.value || key === opened.value?.key)

function trace({ from, to }: Link, lane: number): string {
  const { width } = props
  if (!props.brackets) return `M0 ${from}C${width * 0.55} ${from} ${width * 0.45} ${to} ${width} ${to}`
  const x = width - 10 - (lane % 3) * 5
  return `M${width} ${from}H${x + 6}q-6 0 -6 6V${to - 6}q0 6 6 6H${width}`
}

// Plain copies first, so that the lines that say more lie on top.
const shown = computed(() =>
  props.links
    .map((link, lane) => ({ link, lane }))
    .filter(({ link }) => Math.max(link.from, link.to) >= props.from && Math.min(link.from, link.to) <= props.to)
    .sort((one, other) => Number(one.link.kind !== 'copy') - Number(other.link.kind !== 'copy')),
)
</script>

<template>
  <svg :width="width" height="1" aria-hidden="true">
    <g
      v-for="{ link, lane } in shown"
      :key="link.key"
      :class="[link.kind, { lit: isLit(link) }]"
      :style="{ '--line': LINK_KINDS[link.kind].colour }"
      :data-link="link.kind"
    >
      <path :d="trace(link, lane)" />
      <circle :cx="brackets ? width : 0" :cy="link.from" r="2.75" />
      <circle :cx="width" :cy="link.to" r="2.75" class="end" />
    </g>
  </svg>
</template>

<style scoped>
svg {
  position: relative;
  z-index: 2;
  display: block;
  overflow: visible;
  pointer-events: none;
}
g {
  color: var(--line);
  stroke: currentColor;
  stroke-width: 1.5;
  transition: stroke-width 0.1s;
}
path {
  fill: none;
}
circle {
  fill: var(--surface);
}
.end {
  fill: currentColor;
}
.join path {
  stroke-dasharray: 5 3;
}
.id path {
  stroke-dasharray: 1 3.5;
  stroke-linecap: round;
}
.lit {
  stroke-width: 2.5;
}
.lit.copy {
  color: var(--text-2);
}
</style>
