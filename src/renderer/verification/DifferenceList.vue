<script setup lang="ts">
import { ScanSearch, Wrench } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, reactive, ref, shallowRef, watch } from 'vue'
import type { Difference, TaskSummary, Verification } from '../../engine/api'
import IconButton from '../components/IconButton.vue'
import PagerBar from '../components/PagerBar.vue'
import ProblemNote from '../components/ProblemNote.vue'
import TickBox from '../components/TickBox.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatCount } from '../format'
import DifferenceCell from './DifferenceCell.vue'
import InspectDialog from './InspectDialog.vue'
import RepairDialog from './RepairDialog.vue'
import { KINDS, nameOf } from './verdict'

const props = defineProps<{ verification: Verification; summary: TaskSummary }>()

const PAGE = 50

const offset = ref(0)
const ticked = reactive(new Set<number>())
const repairing = ref(false)
const inspecting = ref(false)
const chosen = shallowRef<Difference>()

const page = useRequest(() => engine.listDifferences(props.verification.id, offset.value, PAGE))
watch([offset, () => props.verification], () => page.run(), { immediate: true })
watch(
  () => props.verification.lastRepair?.at,
  () => ticked.clear(),
)

const open = computed(() => page.value?.items.filter(({ repaired }) => !repaired) ?? [])
const tickedHere = computed(() => open.value.filter(({ n }) => ticked.has(n)).length)
const tick = (n: number, on: boolean) => (on ? ticked.add(n) : ticked.delete(n))
</script>

<template>
  <ProblemNote v-if="page.problem" :problem="page.problem" />
  <section v-else-if="page.value?.total" class="card" aria-label="Differences">
    <div class="card-head">
      <h2>Differences</h2>
      <span class="grow muted num">{{ formatCount(page.value.total) }}</span>
      <NButton
        v-if="verification.repaired < page.value.total"
        size="small"
        type="primary"
        :disabled="verification.state === 'running'"
        @click="repairing = true"
      >
        <template #icon><Wrench :size="14" /></template
        >{{ ticked.size ? `Repair ${formatCount(ticked.size)} selected` : 'Repair all' }}
      </NButton>
    </div>
    <table class="data-table">
      <thead>
        <tr>
          <th style="width: 40px">
            <span class="sr-only">Selected</span>
            <TickBox
              v-if="open.length"
              label="Select this page"
              :checked="tickedHere === open.length"
              :mixed="tickedHere > 0 && tickedHere < open.length"
              @toggle="(on) => open.forEach(({ n }) => tick(n, on))"
            />
          </th>
          <th style="width: 104px">Kind</th>
          <th style="width: 22%">Document</th>
          <th>What differs</th>
          <th style="width: 54px"><span class="sr-only">Actions</span></th>
        </tr>
      </thead>
      <tbody>
        <tr v-for="difference in page.value.items" :key="difference.n">
          <td>
            <TickBox
              v-if="!difference.repaired"
              :label="`Select ${nameOf(difference)} in ${difference.index}`"
              :checked="ticked.has(difference.n)"
              @toggle="tick(difference.n, $event)"
            />
          </td>
          <td>
            <ToneBadge :tone="difference.repaired ? 'ok' : KINDS[difference.kind].tone">{{
              difference.repaired ? 'Repaired' : KINDS[difference.kind].label
            }}</ToneBadge>
          </td>
          <th scope="row" class="break">
            <code>{{ nameOf(difference) }}</code>
            <p class="small muted">{{ difference.kind === 'rejected' ? difference.table : difference.index }}</p>
          </th>
          <td>
            <DifferenceCell :difference="difference" :masked="verification.options.mask" />
          </td>
          <td>
            <IconButton
              v-if="difference.table && difference.key"
              :icon="ScanSearch"
              :label="`Inspect ${nameOf(difference)}`"
              @click="((chosen = difference), (inspecting = true))"
            />
          </td>
        </tr>
      </tbody>
    </table>
    <PagerBar v-model="offset" :total="page.value.total" :size="PAGE" />
  </section>
  <RepairDialog
    v-model:show="repairing"
    :id="verification.id"
    :only="ticked.size ? [...ticked] : undefined"
    :summary="summary"
  />
  <InspectDialog
    v-model:show="inspecting"
    :status="summary.status"
    :row="chosen && { ...chosen, standby: verification.options.standby === true }"
  />
</template>

<style scoped>
table {
  table-layout: fixed;
}
</style>
