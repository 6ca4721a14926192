<script setup lang="ts">
import { ArrowLeftRight, Layers } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { Rebuild, TaskSummary } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import ProblemNote from '../components/ProblemNote.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { useTasks } from '../stores/tasks'

const props = defineProps<{ summary: TaskSummary; rebuild: Rebuild }>()
const tasks = useTasks()
const finishing = ref(false)
const warning = ref(false)
const name = computed(() => props.summary.task.name)
const swapped = computed(() => props.rebuild.phase === 'swapped')
const standby = computed(() => props.rebuild.names.standby)
const stage = computed(() => (swapped.value ? 'Swapped' : props.rebuild.blockers.length ? 'Building' : 'Ready to swap'))

const swapNow = () => engine.swapRebuild(name.value, props.rebuild.index).then(tasks.refresh)
const swap = useRequest(swapNow)
const finish = () => engine.finishRebuild(name.value, props.rebuild.index).then(tasks.refresh)
</script>

<template>
  <section class="card" :aria-label="`Rebuild of ${rebuild.index}`">
    <div class="card-head">
      <Layers :size="15" class="muted" />
      <h2 class="truncate">Rebuild of {{ rebuild.index }}</h2>
      <ToneBadge :tone="stage === 'Building' ? 'accent' : 'ok'">{{ stage }}</ToneBadge>
      <span class="grow" />
      <NButton
        size="small"
        :type="swapped ? 'default' : 'primary'"
        :loading="swap.busy"
        :disabled="!swap.busy && rebuild.blockers.length > 0"
        @click="rebuild.final || rebuild.rollbackLoss ? (warning = true) : swap.run()"
        >{{ swapped ? 'Roll back' : 'Verify and swap' }}</NButton
      >
      <NButton size="small" :type="swapped ? 'primary' : 'default'" :disabled="swap.busy" @click="finishing = true">{{
        swapped ? 'Finish' : 'Abandon'
      }}</NButton>
    </div>
    <div class="card-body stack">
      <div class="row generations">
        <div>
          <p class="small muted">Readers see</p>
          <code>{{ rebuild.names.live }}</code>
        </div>
        <ArrowLeftRight :size="15" class="muted" />
        <div>
          <p class="small muted">{{ swapped ? 'Kept for a rollback' : 'Built beside it' }}</p>
          <code>{{ standby }}</code>
        </div>
      </div>
      <ul v-if="rebuild.blockers.length" class="plain-list muted">
        <li v-for="blocker in rebuild.blockers" :key="blocker">{{ blocker }}</li>
      </ul>
      <p v-if="rebuild.rollbackLoss" class="muted">{{ rebuild.rollbackLoss }}</p>
      <ProblemNote v-if="swap.problem" :problem="swap.problem" />
    </div>
    <ConfirmDialog
      v-model:show="warning"
      :title="swapped ? 'Roll back?' : 'Swap, with no way back?'"
      :confirm="swapped ? 'Roll back' : 'Verify, swap and delete'"
      danger
      :action="swapNow"
      :typed="summary.production && !swapped ? name : undefined"
    >
      <p v-if="swapped">{{ rebuild.rollbackLoss }}</p>
      <p v-else>
        <code>{{ rebuild.index }}</code> is an index and not an alias. Once <code>{{ standby }}</code> is verified, the
        swap deletes the old index and makes its name an alias of the new one. You cannot roll back.
      </p>
    </ConfirmDialog>
    <ConfirmDialog
      v-model:show="finishing"
      :title="`${swapped ? 'Finish' : 'Abandon'} the rebuild?`"
      :confirm="`Delete ${standby}`"
      danger
      :action="finish"
      :typed="summary.production ? name : undefined"
    >
      <p>
        This deletes <code>{{ standby }}</code>, which readers do not see.{{
          swapped ? ' After that you cannot roll back.' : ''
        }}
      </p>
      <p v-if="!swapped">
        The task goes back to the definition of <code>{{ rebuild.names.live }}</code>. Fields that you have removed or
        masked stay so.
      </p>
    </ConfirmDialog>
  </section>
</template>

<style scoped>
.card-body {
  gap: 8px;
  padding-block: 12px;
}
.generations {
  gap: 20px;
}
</style>
