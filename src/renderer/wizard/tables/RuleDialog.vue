<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, shallowRef } from 'vue'
import type { DesignProblem, Rule, Task } from '../../../engine/api'
import AppDialog from '../../components/AppDialog.vue'
import FormField from '../../components/FormField.vue'
import NoticeBox from '../../components/NoticeBox.vue'
import TextInput from '../../components/TextInput.vue'
import { sourceCan } from '../../engine-client/capabilities'
import NameList from '../../mapping/inputs/NameList.vue'
import QueryList from '../../mapping/inputs/QueryList.vue'
import { useLivePreview } from '../../mapping/live-preview'
import { setIn } from '../../mapping/paths'
import { labelOf } from '../../mapping/rows'
import { indexNoun } from '../../mapping/vocabulary'
import { useWizard } from '../context'
import RuleInputs from './RuleInputs.vue'

const props = defineProps<{ place: number; rule: Rule }>()
const emit = defineEmits<{ close: [] }>()

const { task, set } = useWizard()
const edited = shallowRef(props.rule)
const change = (key: keyof Rule, value: unknown): void => void (edited.value = setIn(edited.value, [key], value))

const sources = computed(() => Object.keys(task.value.sources))
const read = computed(() => [edited.value.source ?? sources.value].flat())
const complete = computed(() => !!(edited.value.from ?? (edited.value.querySql?.length && edited.value.to)))
const isNew = props.place === task.value.tables.length

const candidate = computed(() => {
  // A query can be checked before its index has a name.
  const rule = edited.value.querySql ? { to: 'query', ...edited.value } : edited.value
  return setIn(task.value as Task, ['tables', props.place], rule)
})
const { preview } = useLivePreview(() => ({
  task: candidate.value,
  focus: { rule: props.place, source: read.value[0]! },
}))
const problems = computed(() =>
  edited.value.from || edited.value.querySql?.length
    ? (preview.value?.problems.filter(({ rule }) => rule === props.place) ?? [])
    : [],
)
const fault = (key: keyof Rule): DesignProblem | undefined => problems.value.find(({ path }) => path?.[0] === key)
const SHOWN_IN_PLACE = ['from', 'except', 'querySql', 'to', 'where', 'id', 'key', 'exclude']
const elsewhere = computed(() => problems.value.find(({ path }) => !SHOWN_IN_PLACE.includes(path?.[0] as string)))
const schema = computed(() => preview.value?.members.find(({ rule }) => rule === props.place)?.schema)
const hint = computed(() => {
  const { from } = edited.value
  const mapr = read.value.some((name) => sourceCan(task.value.sources[name]).cells)
  if (!from?.includes('*') || !preview.value)
    return `database.table, with * for any characters${mapr ? ', or a MapR path such as /mapr/cluster/customers' : ''}.`
  const [first, ...others] = edited.value.only ?? []
  if (first)
    return `Of the tables that match, it takes only ${first}${others.length ? ` and ${others.length} more` : ''}.`
  return schema.value
    ? `Takes ${labelOf(schema.value)}, and any other table that matches, now or later.`
    : 'It takes no table today.'
})

function readSource(name: string, wanted: boolean): void {
  const names = sources.value.filter((source) => (source === name ? wanted : read.value.includes(source)))
  if (names.length) change('source', names.length === 1 ? names[0] : names)
}

function save(): void {
  if (!complete.value) return
  set(['tables', props.place], edited.value)
  emit('close')
}
</script>

<template>
  <AppDialog
    show
    :title="`${isNew ? 'Add' : 'Edit'} ${rule.querySql ? 'a query' : 'a table or pattern'}`"
    :width="600"
    @update:show="$emit('close')"
    @submit="save"
  >
    <QueryList
      v-if="edited.querySql"
      :model-value="edited.querySql"
      :fault="fault('querySql')"
      @update:model-value="change('querySql', $event)"
    />
    <template v-else>
      <FormField label="Table or pattern" :hint="hint" :error="fault('from')?.message">
        <TextInput
          :model-value="edited.from"
          placeholder="shop.orders_*"
          @update:model-value="(change('from', $event), change('only', $event === rule.from ? rule.only : undefined))"
        />
      </FormField>
      <NCheckbox
        v-if="rule.only && edited.from === rule.from"
        :checked="!edited.only"
        @update:checked="change('only', $event ? undefined : rule.only)"
        >Take every table that matches, now or later</NCheckbox
      >
      <NameList
        v-if="edited.from?.includes('*') || edited.except"
        :model-value="edited.except"
        label="Except"
        placeholder="Tables or patterns to skip"
        :error="fault('except')?.message"
        @update:model-value="change('except', $event)"
      />
    </template>
    <div v-if="sources.length > 1" class="row wrap" role="group" aria-label="Sources to read">
      <span class="small muted">Read from</span>
      <NCheckbox
        v-for="name in sources"
        :key="name"
        :checked="read.includes(name)"
        @update:checked="readSource(name, $event)"
        >{{ name }}</NCheckbox
      >
    </div>
    <RuleInputs
      v-model="edited"
      :noun="indexNoun(task.target?.kind)[0]"
      :columns="schema?.columns.map(({ name }) => name)"
      :problems="problems"
    />
    <NoticeBox v-if="elsewhere" tone="danger" role="alert" :title="elsewhere.message">{{ elsewhere.remedy }}</NoticeBox>
    <template #footer>
      <NButton @click="$emit('close')">Cancel</NButton>
      <NButton type="primary" attr-type="submit" :disabled="!complete">{{ isNew ? 'Add' : 'Apply' }}</NButton>
    </template>
  </AppDialog>
</template>
