<script setup lang="ts">
import { computed, ref, shallowRef, watch } from 'vue'
import CopyButton from '../components/CopyButton.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import { targetCan } from '../engine-client/capabilities'
import CodeEditor from './CodeEditor.vue'
import { useMapping } from './context'
import { parseObject, type JsonFault } from './json-input'
import { setIn } from './paths'
import { ownPartsOf } from './raw-edits'
import type { Block } from './rows'

/** `block` is the one whose rule takes the edits. */
const props = defineProps<{ block?: Block }>()
const { planned, task, patch } = useMapping()
const side = ref<'definition' | 'existing'>('definition')
const SIDES = [
  { value: 'definition', label: 'Proposed' },
  { value: 'existing', label: 'On the server' },
] as const

const mapping = computed(() => planned.value?.mapping)
const text = computed(() => mapping.value?.[side.value] ?? mapping.value?.definition ?? '')
const editable = computed(() => !!props.block && !!mapping.value?.proposed && text.value === mapping.value.definition)
const edited = computed(() => !!(props.block?.rule.mapping ?? props.block?.rule.settings?.index))
/** What is being typed. The engine's own text returns once the editor is left. */
const typed = ref<string>()
const fault = shallowRef<JsonFault>()

function keep({ mapping, index }: ReturnType<typeof ownPartsOf>): void {
  const { settings } = setIn({ settings: props.block!.rule.settings }, ['settings', 'index'], index)
  patch(props.block!, { mapping, settings })
}

function type(json: string): void {
  typed.value = json
  const parsed = parseObject(json)
  const own = parsed.value && ownPartsOf(JSON.parse(mapping.value!.proposed!), parsed.value)
  fault.value = own?.refused ? { message: `${own.refused} It is not saved yet.` } : parsed.fault
  if (own && !own.refused) keep(own)
}

function reset(): void {
  typed.value = fault.value = undefined
  keep({})
}

watch(side, () => (typed.value = fault.value = undefined))

const differences = computed(() =>
  mapping.value?.existing
    ? mapping.value.fields.filter((field) => field.conflict || field.existingType !== field.type)
    : [],
)
</script>

<template>
  <div class="stack definition">
    <div class="row">
      <SegmentedChoice v-if="mapping?.existing" v-model="side" label="Which mapping" :options="SIDES" />
      <span v-else class="small muted">{{
        editable ? 'Edit it here. Your changes win.' : 'What Millrace sends to create it.'
      }}</span>
      <span class="grow" />
      <button v-if="editable && (edited || fault)" type="button" class="link-button small nowrap" @click="reset">
        Reset
      </button>
      <CopyButton :text="text" label="Copy the mapping" />
    </div>
    <ul
      v-if="differences.length"
      class="plain-list differences small"
      tabindex="0"
      aria-label="Differences from the server"
    >
      <li
        v-for="{ path, type, existingType, conflict } in differences"
        :key="path"
        class="break"
        :class="conflict ? 'tone-danger' : existingType ? 'tone-warn' : 'tone-ok'"
      >
        <code class="toned">{{ existingType ? '≠' : '+' }} {{ path }}:</code>
        {{
          conflict ?? (existingType ? `stays ${existingType}; a new index would have ${type}.` : `is added as ${type}.`)
        }}
      </li>
    </ul>
    <p v-else-if="mapping?.existing" class="small toned tone-ok">Every field has the same type on the server.</p>
    <CodeEditor
      :key="String(editable)"
      class="grow"
      :model-value="typed ?? text"
      :language="targetCan(task.target).sqlTables ? 'sql' : 'json'"
      label="Raw mapping"
      :readonly="!editable"
      wrap
      :fault="fault"
      @update:model-value="type"
      @focusout="fault || (typed = undefined)"
    />
  </div>
</template>

<style scoped>
.definition {
  flex: 1;
  gap: 8px;
  min-height: 0;
  padding: 8px 12px 12px;
}
.differences {
  flex: none;
  max-height: 35%;
  overflow: auto;
}
.differences li {
  margin-bottom: 3px;
  padding: 3px 8px;
  border-radius: 5px;
  background: var(--tone-soft);
}
</style>
