<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed } from 'vue'
import AppDialog from '../../components/AppDialog.vue'
import ChoiceSelect from '../../components/ChoiceSelect.vue'
import DisclosureSection from '../../components/DisclosureSection.vue'
import FormField from '../../components/FormField.vue'
import NoticeBox from '../../components/NoticeBox.vue'
import TextInput from '../../components/TextInput.vue'
import PairList from '../../mapping/inputs/PairList.vue'
import { labelOf } from '../../mapping/rows'
import { useWizard } from '../context'

defineEmits<{ close: [] }>()
const { task, selection, set } = useWizard()

const TEMPLATES = {
  'Database and table': undefined,
  'Table alone': '{table}',
  'With the task': '{task}_{database}_{table}',
  'With the source': '{source}_{database}_{table}',
}
const CASES = [
  { value: undefined, label: 'Lower case' },
  { value: 'upper', label: 'Upper case' },
  { value: 'keep', label: 'As in the source' },
]

const naming = computed(() => task.value.naming ?? {})
const parts = computed(() =>
  (selection.outline.value?.indices ?? []).flatMap(({ name, parts }) => parts.map((part) => ({ ...part, name }))),
)
const examples = computed(() =>
  parts.value.filter(({ rule, tables }) => tables[0] && !task.value.tables[rule]?.to).slice(0, 4),
)
const tables = computed(() => parts.value.slice(0, 500).flatMap((part) => part.tables))
const fault = computed(() => selection.outline.value?.problems.find(({ path }) => path?.[0] !== 'from'))
</script>

<template>
  <AppDialog show title="Naming" :width="600" @update:show="$emit('close')" @submit="$emit('close')">
    <div class="form-grid template">
      <FormField label="Template" hint="Of {task}, {source}, {database} and {table}.">
        <TextInput
          :model-value="naming.template"
          placeholder="{database}_{table}"
          @update:model-value="set(['naming', 'template'], $event)"
        />
      </FormField>
      <FormField label="Letters">
        <ChoiceSelect
          :model-value="naming.case === 'lower' ? undefined : naming.case"
          :options="CASES"
          @update:model-value="set(['naming', 'case'], $event)"
        />
      </FormField>
    </div>
    <div class="row wrap">
      <NButton
        v-for="(template, label) in TEMPLATES"
        :key="label"
        size="small"
        @click="set(['naming', 'template'], template)"
        >{{ label }}</NButton
      >
    </div>
    <NCheckbox :checked="!!naming.stripDigits" @update:checked="set(['naming', 'stripDigits'], $event || undefined)">
      Drop a numbered suffix, which merges orders_00 and orders_01
    </NCheckbox>
    <NoticeBox v-if="fault" tone="danger" role="alert" :title="fault.message">{{ fault.remedy }}</NoticeBox>
    <ul v-else-if="examples.length" class="plain-list examples mono" aria-label="Examples">
      <li v-for="({ name, tables: [table] }, at) in examples" :key="at" class="truncate">
        <span class="muted">{{ labelOf(table!) }} → </span>{{ name }}
      </li>
    </ul>
    <DisclosureSection title="Renames and data views" :open="!!(naming.databases || naming.tables || task.views)">
      <PairList
        :model-value="naming.databases"
        label="Databases"
        sign="→"
        :left="{ label: 'Database', suggestions: [...new Set(tables.map(({ database }) => database))] }"
        :right="{ label: 'New database name' }"
        @update:model-value="set(['naming', 'databases'], $event)"
      />
      <PairList
        :model-value="naming.tables"
        label="Tables"
        sign="→"
        :left="{ label: 'database.table', suggestions: tables.map(labelOf) }"
        :right="{ label: 'New table name' }"
        @update:model-value="set(['naming', 'tables'], $event)"
      />
      <FormField label="Data views" hint="Tables that go to such a name merge into one document for each key.">
        <TextInput
          :model-value="task.views"
          placeholder="view1[id]; view2[user_id,name]"
          @update:model-value="set(['views'], $event)"
        />
      </FormField>
    </DisclosureSection>
    <template #footer><NButton type="primary" attr-type="submit">Done</NButton></template>
  </AppDialog>
</template>

<style scoped>
.template {
  grid-template-columns: 2fr 1fr;
}
.examples {
  padding: 8px 12px;
  border-radius: 6px;
  background: var(--sunken);
  line-height: 21px;
}
</style>
