<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, ref } from 'vue'
import type { FieldOptions } from '../../../engine/api'
import ActionMenu from '../../components/ActionMenu.vue'
import ChoiceSelect from '../../components/ChoiceSelect.vue'
import FormField from '../../components/FormField.vue'
import NoticeBox from '../../components/NoticeBox.vue'
import TextInput from '../../components/TextInput.vue'
import { targetCan } from '../../engine-client/capabilities'
import { useMapping } from '../context'
import ExpressionEditor from '../inputs/ExpressionEditor.vue'
import SuggestInput from '../inputs/SuggestInput.vue'
import { orUnset } from '../paths'
import type { MapRow } from '../rows'
import { ANALYZERS, DATE_FORMATS, FIELD_TYPES, HOLDINGS, TIME_ZONES } from '../vocabulary'
import AnalyzerTrial from './AnalyzerTrial.vue'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ row: MapRow }>()
const { task, fields, planned, opened, edit, copy, rename, faultAt } = useMapping()

const KEYWORD = [
  { value: undefined, label: 'Automatic' },
  { value: true, label: 'Add one' },
  { value: false, label: 'None' },
]
const TRANSFORMS = {
  'Take a JSON key': "json_key(@, 'key')",
  'Split into a list': "items(@, ',')",
  'Take from key-value text': "key_value(@, 'key')",
  Concatenate: "concat(@, '-', $table)",
  'Strip HTML': 'strip_html(@)',
  'Lower case': 'lower(@)',
  Hash: 'hash(@)',
  Mask: 'mask(@)',
}

const block = computed(() => props.row.block)
const options = computed(() => props.row.options)
const field = computed(() => fields.value.get(props.row.key))
const made = computed(() => props.row.kind === 'made')
const target = computed(() => task.value.target)
const searches = computed(() => targetCan(target.value).search)
const kind = computed(() => (options.value.value?.includes('{{') ? undefined : props.row.column?.kind))
const type = computed(() => options.value.type ?? field.value?.type ?? '')
const has = (...keys: (keyof FieldOptions)[]): boolean => keys.some((key) => options.value[key] !== undefined)
const isDate = computed(() => /date|timestamp/.test(`${kind.value} ${type.value}`) || has('format', 'timeZone'))
const isText = computed(
  () => searches.value && (/text|keyword|as_you_type/.test(type.value) || has('analyzer', 'keyword')),
)
// A lean mapping only stores JSON and large binary values, unless asked.
const searchableUnasked = computed(() => {
  const { index } = options.value
  return index === undefined ? !field.value?.traits.includes('stored only') && type.value !== 'binary' : !index
})
const holdings = computed(() => {
  const { among = [], seen } = field.value?.choice ?? {}
  const unset = seen ? `${HOLDINGS[seen]}, as the first rows do` : 'Not chosen'
  return among.length
    ? [{ value: undefined, label: unset }, ...among.map((value) => ({ value, label: HOLDINGS[value] }))]
    : []
})

const settings = computed(() => ({ ...task.value.settings, ...block.value.rule.settings }))
const analyzers = computed(() => [...Object.keys(settings.value.analysis?.analyzer ?? {}), ...ANALYZERS])
const sample = computed(
  () => planned.value?.sample?.rows[0]?.cells.find(({ column }) => column === props.row.column?.name)?.value,
)
const fault = computed(() => faultAt(block.value, ['fields', props.row.entry]))
const valueFault = computed(() => faultAt(block.value, ['fields', props.row.entry, 'value']))

/** Shown while it is typed, since a name on the way to another may be refused. */
const typedName = ref<string>()

const set = (option: keyof FieldOptions, value: unknown): void =>
  edit(block.value, ['fields', props.row.entry, option], orUnset(value))

/** A field that has no column exists only through its value, so that never becomes blank. */
function setValue(text: string): void {
  if (props.row.column || text.trim()) set('value', text)
}

const transforms = computed(() => {
  const input = props.row.column?.name ?? field.value?.inputs[0]?.column ?? block.value.schema?.columns[0]?.name ?? ''
  const column = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(input) ? input : `\`${input}\``
  // A second transform goes around the first, so that choosing one never takes a mask away.
  const parts = options.value.value?.includes('{{') ? options.value.value.split(/\{\{(.*?)\}\}/s) : []
  const terms = parts.flatMap((part, at) => (at % 2 ? part.trim() : part ? JSON.stringify(part) : []))
  const written = terms.length > 1 ? `concat(${terms.join(', ')})` : (terms[0] ?? column)
  return Object.entries(TRANSFORMS).map(([label, call]) => ({
    label,
    run: () => set('value', `{{ ${call.split('@').join(written)} }}`),
  }))
})

function remove(): void {
  edit(block.value, ['fields', props.row.entry], undefined)
  if (!props.row.column) opened.value = undefined
}
</script>

<template>
  <PanelFrame
    :title="row.path"
    :subtitle="row.column ? `from ${row.column.name}, ${row.column.sqlType}` : made ? 'made by the code' : 'computed'"
  >
    <template #actions>
      <NButton
        v-if="Object.keys(options).length && (row.included || !row.column)"
        size="small"
        quaternary
        @click="remove"
      >
        {{ row.column || made ? 'Reset' : 'Remove field' }}
      </NButton>
    </template>

    <NoticeBox v-if="row.replacedBy" tone="neutral">
      This column is replaced by {{ row.replacedBy }} of the same name. Rename that to have both.
    </NoticeBox>
    <NoticeBox v-else-if="!row.included" tone="neutral">
      This column is left out of the documents.<template v-if="options.value"> Its expression is kept.</template>
      <template #actions>
        <NButton size="small" @click="copy(block, [row.entry], true)">Copy it</NButton>
      </template>
    </NoticeBox>
    <template v-else>
      <div v-if="!made" class="row value">
        <ExpressionEditor
          class="grow"
          :model-value="options.value"
          :block="block"
          label="Value"
          :placeholder="`${row.column ? 'As it is. Or an' : 'An'} expression, such as {{ lower(${row.column?.name ?? 'name'}) }}`"
          :fault="valueFault"
          :autofocus="!row.column"
          @update:model-value="setValue"
        />
        <ActionMenu label="Transform" text size="medium" :items="transforms" />
      </div>
      <NoticeBox v-if="fault && !valueFault" tone="danger" role="alert" :title="fault.message">{{
        fault.remedy
      }}</NoticeBox>
      <NoticeBox v-else-if="field?.conflict" tone="danger">{{ field.conflict }}</NoticeBox>
      <NoticeBox v-else-if="field?.outdated" tone="warn">{{ field.outdated }} A rebuild changes that.</NoticeBox>
      <NoticeBox v-else-if="field?.type === 'automatic'" tone="neutral">
        No row says what this field holds, so the first value decides its type. Choose here to be certain.
      </NoticeBox>
      <NoticeBox v-else-if="field?.lossy" tone="warn">{{ field.lossy }}</NoticeBox>

      <div class="options">
        <FormField v-if="!made" label="Name">
          <TextInput
            :model-value="typedName ?? options.name"
            :placeholder="row.column?.name ?? row.entry"
            @update:model-value="rename(row, orUnset((typedName = $event ?? '')))"
            @blur="typedName = undefined"
          />
        </FormField>
        <FormField label="Type">
          <SuggestInput
            :model-value="options.type"
            :suggestions="FIELD_TYPES[target.kind]"
            :placeholder="field?.type ?? 'Automatic'"
            @update:model-value="set('type', $event)"
          />
        </FormField>
        <FormField v-if="holdings.length" class="holds" label="Holds">
          <ChoiceSelect :model-value="options.holds" :options="holdings" @update:model-value="set('holds', $event)" />
        </FormField>
        <template v-if="isText">
          <FormField label="Analyzer">
            <SuggestInput
              :model-value="options.analyzer"
              :suggestions="analyzers"
              placeholder="Default"
              @update:model-value="set('analyzer', $event)"
            />
          </FormField>
          <FormField label="Keyword sub-field">
            <ChoiceSelect
              :model-value="options.keyword"
              :options="KEYWORD"
              @update:model-value="set('keyword', $event)"
            />
          </FormField>
        </template>
        <template v-if="isDate">
          <FormField label="Date format">
            <SuggestInput
              :model-value="options.format"
              :suggestions="DATE_FORMATS"
              placeholder="ISO 8601"
              @update:model-value="set('format', $event)"
            />
          </FormField>
          <FormField label="Time zone">
            <SuggestInput
              :model-value="options.timeZone"
              :suggestions="TIME_ZONES"
              :placeholder="kind === 'timestamp' ? 'UTC' : (task.timeZone ?? 'None')"
              @update:model-value="set('timeZone', $event)"
            />
          </FormField>
        </template>
        <NCheckbox
          v-if="searches"
          class="searchable"
          :checked="options.index ?? searchableUnasked"
          @update:checked="set('index', $event === searchableUnasked ? undefined : $event)"
        >
          Searchable
        </NCheckbox>
      </div>
      <AnalyzerTrial
        v-if="isText && (type !== 'keyword' || options.analyzer) && options.index !== false"
        :target="target"
        :analyzer="options.analyzer ?? 'standard'"
        :settings="settings"
        :sample="sample"
      />
    </template>
  </PanelFrame>
</template>

<style scoped>
.value {
  align-items: flex-start;
}
.options {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(118px, 1fr));
  gap: 10px;
  align-items: end;
}
.holds {
  grid-column: span 2;
}
.searchable {
  margin-bottom: 6px;
}
</style>
