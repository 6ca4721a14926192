<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, ref, shallowRef } from 'vue'
import type { Rule, TableRef } from '../../../engine/api'
import AppDialog from '../../components/AppDialog.vue'
import { targetCan } from '../../engine-client/capabilities'
import { plural } from '../../format'
import SettingsEditor from '../../mapping/inputs/SettingsEditor.vue'
import { setIn } from '../../mapping/paths'
import { indexNoun } from '../../mapping/vocabulary'
import { useWizard } from '../context'
import RuleInputs from './RuleInputs.vue'

const props = defineProps<{ tables: [source: string, tables: TableRef[]][]; count: number }>()
const emit = defineEmits<{ close: [] }>()

const { task, selection } = useWizard()
const changes = shallowRef<Rule>({})
const clear = ref(false)
const names = computed(() =>
  props.tables.flatMap(([, tables]) => tables.slice(0, 5).map(({ name }) => name)).slice(0, 5),
)

function changed(rule: Rule): Rule {
  const { where, id, ...cleared } = rule
  const { exclude, settings } = changes.value
  return {
    ...(clear.value ? cleared : rule),
    ...changes.value,
    ...(exclude && { exclude: [...new Set([...(rule.exclude ?? []), ...exclude])] }),
    ...(settings && { settings: { ...rule.settings, ...settings } }),
  }
}

function apply(): void {
  for (const [source, tables] of props.tables) void selection.edit(() => ({ kind: 'isolate', source, tables }), changed)
  emit('close')
}
</script>

<template>
  <AppDialog show :title="`Edit ${plural(count, 'table')}`" :width="600" @update:show="$emit('close')" @submit="apply">
    <p class="muted break">
      {{ names.join(', ') }}{{ count > names.length ? ` and ${count - names.length} more` : '' }}: the chosen tables
      that are on show. Search first to edit fewer.
    </p>
    <RuleInputs v-model="changes" :noun="indexNoun(task.target?.kind)[0]" unset="Unchanged" />
    <SettingsEditor
      v-if="targetCan(task.target).search"
      :model-value="changes.settings"
      @update:model-value="changes = setIn(changes, ['settings'], $event)"
    />
    <NCheckbox v-model:checked="clear">Remove the filters and chosen ids that they have now</NCheckbox>
    <template #footer>
      <NButton @click="$emit('close')">Cancel</NButton>
      <NButton type="primary" attr-type="submit" :disabled="!clear && !Object.keys(changes).length">Apply</NButton>
    </template>
  </AppDialog>
</template>
