<script setup lang="ts">
import { CircleAlert } from '@lucide/vue'
import { computed } from 'vue'
import type { DesignProblem } from '../../engine/api'
import { useMapping, type Opened } from './context'
import { getIn, startsWith } from './paths'
import type { Block, MapRow } from './rows'

const props = defineProps<{ blocks: Block[]; rows: MapRow[] }>()
const { preview, opened, edit, refusal } = useMapping()

const PANELS: Record<string, Opened['panel']> = {
  where: 'filter',
  querySql: 'filter',
  cells: 'filter',
  id: 'id',
  key: 'id',
  separator: 'id',
  code: 'code',
  settings: 'index',
  family: 'index',
}

/** Where a problem can be mended: in a panel, or by dropping the name of a column that is gone. */
function locate(problem: DesignProblem): { show?: Opened; drop?: () => void } {
  const block = props.blocks.findLast(
    ({ member, at }) => member.rule === problem.rule && startsWith(problem.path ?? [], at),
  )
  const [key, entry] = problem.path?.slice(block?.at.length) ?? []
  if (!block || key === undefined) return {}
  const row = key === 'fields' && props.rows.find((one) => one.key === `${block.key}:${entry}`)
  if (row) return { show: { panel: 'field', key: row.key } }
  if (['fields', 'include', 'exclude'].includes(key as string) && entry !== undefined) {
    // An allow list stays, even empty: without it every column would be copied.
    const emptied = key === 'include' && block.shape.include?.length === 1
    const drop = (): void => (emptied ? edit(block, [key], []) : edit(block, [key, entry], undefined))
    return getIn(block.shape, [key, entry]) ? { drop } : {}
  }
  const panel = block.embed ? 'embed' : PANELS[key]
  return { show: panel && { panel, key: panel === 'id' ? `${block.key}#id` : block.key } }
}

// One that the open panel already spells out is not repeated.
const problems = computed(() =>
  (preview.value?.problems ?? [])
    .map((problem) => ({ ...problem, ...locate(problem) }))
    .filter(({ show }) => !show || show.panel !== opened.value?.panel || show.key !== opened.value.key),
)
</script>

<template>
  <div v-if="problems.length || refusal" class="strip" role="alert">
    <div v-if="refusal" class="row">
      <CircleAlert :size="15" class="toned tone-danger" />
      <p class="grow break">{{ refusal }}</p>
    </div>
    <div v-for="(problem, at) in problems.slice(0, 3)" :key="at" class="row">
      <CircleAlert :size="15" class="toned tone-danger" />
      <p class="grow break">
        {{ problem.message }} <span class="muted">{{ problem.remedy }}</span>
      </p>
      <button v-if="problem.show" type="button" class="link-button" @click="opened = problem.show">Show</button>
      <button v-if="problem.drop" type="button" class="link-button" @click="problem.drop">Remove it</button>
    </div>
  </div>
</template>

<style scoped>
.strip {
  flex: none;
  padding: 7px 16px;
  border-top: 1px solid var(--border);
  background: var(--danger-soft);
}
</style>
