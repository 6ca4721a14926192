<script setup lang="ts">
import { NCheckbox, NInput } from 'naive-ui'
import { computed, ref } from 'vue'
import DisclosureSection from '../../components/DisclosureSection.vue'
import FormField from '../../components/FormField.vue'
import { targetCan } from '../../engine-client/capabilities'
import { plural } from '../../format'
import SettingsEditor from '../../mapping/inputs/SettingsEditor.vue'
import SuggestInput from '../../mapping/inputs/SuggestInput.vue'
import { TIME_ZONES } from '../../mapping/vocabulary'
import { useTasks } from '../../stores/tasks'
import LimitsEditor from '../../tasks/LimitsEditor.vue'
import ScheduleEditor from '../../tasks/ScheduleEditor.vue'
import { useWizard } from '../context'
import ModeChoice from './ModeChoice.vue'

const { task, base, set } = useWizard()
const tasks = useTasks()
const typedName = ref<string>()

const nameError = computed(() => {
  if (!task.value.name) return 'The task needs a name.'
  return !base && tasks.named(task.value.name) ? 'There is a task of this name already.' : undefined
})
const counted = (options: object | undefined, none: string): string =>
  options ? `${Object.keys(options).length} set` : none

function rename(name: string): void {
  typedName.value = name
  set(['name'], name.trim())
}
</script>

<template>
  <section class="card" aria-labelledby="wizard-options">
    <div class="card-head"><h2 id="wizard-options">Task</h2></div>
    <div class="card-body stack">
      <FormField label="Name" :error="nameError" :hint="base && 'To change it, choose Rename in the menu of the task.'">
        <NInput
          :value="typedName ?? task.name"
          :disabled="!!base"
          :maxlength="100"
          placeholder=""
          @update:value="rename"
          @blur="typedName = undefined"
        />
      </FormField>
      <ModeChoice class="mode" />
      <div class="divided sections">
        <DisclosureSection
          v-if="targetCan(task.target).search"
          title="Index settings"
          :summary="counted(task.settings, 'server defaults')"
        >
          <SettingsEditor :model-value="task.settings" @update:model-value="set(['settings'], $event)" />
        </DisclosureSection>
        <DisclosureSection title="Time zone" :summary="task.timeZone ?? 'none'">
          <FormField
            label="The zone of DATETIME values"
            hint="Without one they are written as they are, with no offset."
          >
            <SuggestInput
              :model-value="task.timeZone"
              :suggestions="TIME_ZONES"
              placeholder="None"
              @update:model-value="set(['timeZone'], $event)"
            />
          </FormField>
        </DisclosureSection>
        <DisclosureSection title="Limits" :summary="counted(task.limits, 'automatic')">
          <LimitsEditor :model-value="task.limits" @update:model-value="set(['limits'], $event)" />
        </DisclosureSection>
        <DisclosureSection
          title="Schedules"
          :summary="task.schedules?.length ? plural(task.schedules.length, 'schedule') : 'none'"
        >
          <ScheduleEditor :model-value="task.schedules" @update:model-value="set(['schedules'], $event)" />
        </DisclosureSection>
      </div>
      <NCheckbox :checked="!!task.logChanges" @update:checked="set(['logChanges'], $event || undefined)"
        >Log each change that is received</NCheckbox
      >
    </div>
  </section>
</template>

<style scoped>
.sections {
  border-block: 1px solid var(--border);
}
.mode {
  align-self: flex-start;
}
</style>
