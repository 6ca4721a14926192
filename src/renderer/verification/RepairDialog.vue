<script setup lang="ts">
import { NCheckbox, NSkeleton } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import type { TaskSummary } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import NoticeBox from '../components/NoticeBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatCount, plural } from '../format'
import { unlockTask } from '../tasks/start'
import { useVerifications } from './verifications'

const props = defineProps<{ id: string; only?: number[]; summary: TaskSummary }>()
const show = defineModel<boolean>('show', { required: true })
const verifications = useVerifications()
const consent = ref(false)
const preview = useRequest(() => engine.previewRepair(props.id, { only: props.only }))
const deletes = computed(() => (preview.value?.deletes ?? 0) + (consent.value ? (preview.value?.needConsent ?? 0) : 0))

watch(show, (shown) => {
  if (!shown) return
  consent.value = false
  preview.reset()
  void preview.run()
})

async function repair(): Promise<void> {
  if (!(await unlockTask(props.summary.task.name))) return
  verifications.update(await engine.repair(props.id, { only: props.only, deleteUnowned: consent.value }))
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    title="Repair these differences?"
    confirm="Repair"
    :action="repair"
    :danger="consent"
    :disabled="!preview.value || preview.value.writes + deletes + (preview.value.rejected ?? 0) === 0"
    :typed="summary.production && deletes > 0 ? summary.task.name : undefined"
  >
    <ProblemNote v-if="preview.problem" :problem="preview.problem" />
    <template v-else-if="preview.value">
      <dl class="form-grid">
        <div class="card card-body">
          <dt class="small muted">Documents to write</dt>
          <dd class="figure">{{ formatCount(preview.value.writes) }}</dd>
        </div>
        <div class="card card-body">
          <dt class="small muted">Documents to delete</dt>
          <dd class="figure">{{ formatCount(deletes) }}</dd>
        </div>
      </dl>
      <NoticeBox
        v-if="preview.value.rejected"
        :title="`${plural(preview.value.rejected, 'rejected row')} will be tried again.`"
      >
        A row on which a rule still fails stays as it is. Correct the rule or the row first.
      </NoticeBox>
      <NoticeBox
        v-if="preview.value.needConsent"
        tone="warn"
        :title="`${plural(preview.value.needConsent, 'extra document')} may belong to another writer, since this task does not own the index.`"
      >
        <NCheckbox v-model:checked="consent"
          >Delete {{ preview.value.needConsent === 1 ? 'it' : 'them' }} too</NCheckbox
        >
      </NoticeBox>
    </template>
    <NSkeleton v-else height="78px" :sharp="false" />
    <p class="muted">
      Each row is read afresh, so a newer change is never overwritten. The same documents are then checked again.
    </p>
  </ConfirmDialog>
</template>
