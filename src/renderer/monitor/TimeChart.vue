<script setup lang="ts">
import uPlot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import { onBeforeUnmount, onMounted, ref, useTemplateRef, watch } from 'vue'
import { formatClock } from '../format'
import { palette } from '../theme/theme'

const props = defineProps<{
  label: string
  data: uPlot.AlignedData
  /** The right edge, in epoch milliseconds. */
  until: number
  /** The scale reaches at least this, so that noise does not look like a surge. */
  floor: number
  colour: 'accent' | 'retry' | 'text-3'
  format: (value: number) => string
}>()

const HEIGHT = 104
const LEAST_SPAN_S = 60
const HALF_LABEL_PX = 22
const FONT = '11px "Inter Variable", sans-serif'
const host = useTemplateRef('host')
const hovered = ref('')
let plot: uPlot | undefined

function showHovered({ cursor: { idx }, data }: uPlot): void {
  const value = idx == null ? undefined : data[1]?.[idx]
  hovered.value = value == null ? '' : `${props.format(value)} at ${formatClock(data[0][idx!]! * 1000)}`
}

/** Leaves out a label that the right edge would cut. */
function timeLabels(chart: uPlot, ticks: number[]): string[] {
  const edge = chart.valToPos(props.until / 1000, 'x') - HALF_LABEL_PX
  return ticks.map((tick) => (chart.valToPos(tick, 'x') > edge ? '' : formatClock(tick * 1000)))
}

function options(width: number): uPlot.Options {
  const stroke = () => palette.value[props.colour]
  const axis = { stroke: () => palette.value['text-3'], font: FONT, ticks: { show: false } }
  return {
    width,
    height: HEIGHT,
    padding: [8, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { size: 6 } },
    hooks: { setCursor: [showHovered] },
    scales: {
      x: {
        range: () => [Math.min(props.data[0][0] ?? Infinity, props.until / 1000 - LEAST_SPAN_S), props.until / 1000],
      },
      y: { range: (_, __, max) => [0, Math.max(props.floor, (max ?? 0) * 1.15)] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        space: 80,
        grid: { show: false },
        values: (chart, ticks) => timeLabels(chart, ticks),
      },
      {
        ...axis,
        size: 54,
        space: 26,
        grid: { stroke: () => palette.value.border, width: 1 },
        values: (_, ticks) => ticks.map(props.format),
      },
    ],
    series: [{}, { stroke, width: 1.5, fill: () => `${stroke()}1f`, points: { show: false } }],
  }
}

const observer = new ResizeObserver(([entry]) => {
  // It has no width while its tab is put away.
  const width = Math.round(entry!.contentRect.width)
  if (width > 0 && width !== plot?.width) plot?.setSize({ width, height: HEIGHT })
})

onMounted(() => {
  plot = new uPlot(options(host.value!.clientWidth), props.data, host.value!)
  observer.observe(host.value!)
})
onBeforeUnmount(() => {
  observer.disconnect()
  plot?.destroy()
})
watch([() => props.data, () => props.until], () => plot?.setData(props.data))
watch([palette, () => props.colour], () => plot?.redraw(false))
</script>

<template>
  <div class="chart">
    <div ref="host" role="img" :aria-label="label" />
    <span v-if="hovered" class="small num readout">{{ hovered }}</span>
  </div>
</template>

<style scoped>
.chart {
  position: relative;
  overflow: hidden;
}
.readout {
  position: absolute;
  top: 0;
  right: 4px;
  padding: 0 6px;
  border-radius: 4px;
  background: var(--text);
  color: var(--surface);
  pointer-events: none;
}
</style>
