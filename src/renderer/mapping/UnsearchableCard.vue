<script setup lang="ts">
import { SearchX } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import type { TaskSummary } from '../../engine/api'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { plural } from '../format'
import RebuildDialog from '../monitor/RebuildDialog.vue'
import { canRebuild } from '../monitor/rebuilds'
import UnsearchableTable from './UnsearchableTable.vue'

const props = defineProps<{ summary: TaskSummary }>()

/** Each index costs a few searches, so a larger task is looked at only on request. */
const MOST_UNASKED = 50
const MOST_SHOWN = 3
const all = ref(false)
const rebuilding = ref(false)
const chosen = ref('')
const found = useRequest(() => engine.findUnsearchable(props.summary.task.name))
const indices = computed(() => found.value ?? [])

const tables = computed(() => props.summary.status.tables)
const large = computed(() => new Set(tables.value.map(({ index }) => index)).size > MOST_UNASKED)
/** A search would make an index that is loading refresh. */
const settled = computed(
  () => tables.value.length > 0 && tables.value.every(({ phase }) => !['waiting', 'loading'].includes(phase)),
)

watch(
  () => JSON.stringify([props.summary.task.name, settled.value, props.summary.rebuilds.map(({ live }) => live)]),
  () => settled.value && !large.value && found.run(),
  { immediate: true },
)
</script>

<template>
  <section
    v-for="{ index, fields, rebuildable } in all ? indices : indices.slice(0, MOST_SHOWN)"
    :key="index"
    class="card"
    :aria-label="`Values of ${index} that cannot be searched`"
  >
    <div class="card-head">
      <SearchX :size="16" class="toned tone-warn" />
      <h2 class="grow truncate">Some values of {{ index }} are stored, but cannot be searched</h2>
      <NButton size="small" quaternary :loading="found.busy" @click="found.run()">Count again</NButton>
      <NButton
        v-if="rebuildable && fields.some(({ rebuild }) => rebuild) && canRebuild(summary, index)"
        size="small"
        @click="((chosen = index), (rebuilding = true))"
      >
        Rebuild with the new mapping
      </NButton>
    </div>
    <UnsearchableTable :fields="fields" />
  </section>
  <p v-if="indices.length > MOST_SHOWN">
    <button type="button" class="link-button" @click="all = !all">
      {{ all ? 'Show fewer' : `Show ${plural(indices.length - MOST_SHOWN, 'more index', 'more indices')}` }}
    </button>
  </p>
  <p v-else-if="found.problem || (large && !indices.length)" class="small muted" role="status">
    {{
      found.problem
        ? `Values that cannot be searched were not counted. ${found.problem.message}`
        : found.value
          ? 'No value was found that cannot be searched.'
          : ''
    }}
    <button type="button" class="link-button" :disabled="found.busy" @click="found.run()">
      {{
        found.busy
          ? 'Counting…'
          : found.problem || found.value
            ? 'Count again'
            : 'Count the values that cannot be searched'
      }}
    </button>
  </p>
  <RebuildDialog v-model:show="rebuilding" :task="summary.task.name" :index="chosen" offer-new-mapping />
</template>
