<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, ref, shallowRef, watch } from 'vue'
import type { IndexSettings } from '../../../engine/api'
import DisclosureSection from '../../components/DisclosureSection.vue'
import FormField from '../../components/FormField.vue'
import NumberInput from '../../components/NumberInput.vue'
import TextInput from '../../components/TextInput.vue'
import CodeEditor from '../CodeEditor.vue'
import { parseObject, type JsonFault } from '../json-input'
import { setIn, type Path } from '../paths'
import { LEAN_GIVES_UP, TOKEN_FILTERS, TOKENIZERS } from '../vocabulary'
import NameList from './NameList.vue'
import SuggestInput from './SuggestInput.vue'

/** `inherited` are the task's settings, which hold where these say nothing. */
const props = defineProps<{ inherited?: IndexSettings }>()
const settings = defineModel<IndexSettings | undefined>({ required: true })

function set(path: Path, value: unknown): void {
  settings.value = setIn({ settings: settings.value }, ['settings', ...path], value).settings
}
const unset = (key: 'shards' | 'replicas' | 'refreshInterval'): string => String(props.inherited?.[key] ?? 'Default')

const printed = computed(() => (settings.value?.analysis ? JSON.stringify(settings.value.analysis, null, 2) : ''))
const text = ref(printed.value)
const fault = shallowRef<JsonFault>()
let lastTyped = printed.value
watch(printed, (json) => {
  if (json !== lastTyped) [text.value, fault.value] = [json, undefined]
  lastTyped = json
})

function typeAnalysis(json: string): void {
  text.value = json
  const parsed = json.trim() ? parseObject(json) : {}
  fault.value = parsed.fault
  if (parsed.fault) return
  lastTyped = parsed.value ? JSON.stringify(parsed.value, null, 2) : ''
  set(['analysis'], parsed.value)
}

const name = ref<string>()
const tokenizer = ref<string>()
const filters = ref<string[] | undefined>(['lowercase', 'asciifolding'])
const defined = computed(() => Object.keys(settings.value?.analysis?.analyzer ?? {}))

function define(): void {
  const analyzer = { type: 'custom', tokenizer: tokenizer.value ?? 'standard', filter: filters.value ?? [] }
  set(['analysis', 'analyzer', name.value!], analyzer)
  name.value = undefined
}
</script>

<template>
  <div class="stack">
    <div class="three">
      <FormField label="Shards">
        <NumberInput
          :model-value="settings?.shards"
          :min="1"
          :precision="0"
          :placeholder="unset('shards')"
          @update:model-value="set(['shards'], $event)"
        />
      </FormField>
      <FormField label="Replicas">
        <NumberInput
          :model-value="settings?.replicas"
          :min="0"
          :precision="0"
          :placeholder="unset('replicas')"
          @update:model-value="set(['replicas'], $event)"
        />
      </FormField>
      <FormField label="Refresh interval">
        <SuggestInput
          :model-value="settings?.refreshInterval"
          :suggestions="['1s', '5s', '30s', '1m']"
          :placeholder="unset('refreshInterval')"
          @update:model-value="set(['refreshInterval'], $event)"
        />
      </FormField>
    </div>
    <NCheckbox
      :checked="settings?.lean ?? inherited?.lean ?? false"
      @update:checked="set(['lean'], $event === (inherited?.lean ?? false) ? undefined : $event)"
    >
      Leaner mapping <span class="muted">without {{ LEAN_GIVES_UP }}</span>
    </NCheckbox>
    <DisclosureSection title="Custom analyzers" :summary="defined.join(', ') || 'None'">
      <div class="row wrap builder">
        <FormField label="Analyzer name"><TextInput v-model="name" placeholder="folded" /></FormField>
        <FormField label="Tokenizer"
          ><SuggestInput v-model="tokenizer" :suggestions="TOKENIZERS" placeholder="standard"
        /></FormField>
        <NameList v-model="filters" label="Token filters" :suggestions="TOKEN_FILTERS" />
        <NButton :disabled="!name" @click="define">Define</NButton>
      </div>
      <CodeEditor
        class="analysis"
        :model-value="text"
        language="json"
        label="Analysis settings as JSON"
        placeholder='Or write it out: { "analyzer": { … } }'
        :fault="fault"
        @update:model-value="typeAnalysis"
      />
    </DisclosureSection>
  </div>
</template>

<style scoped>
.three {
  display: grid;
  grid-template-columns: repeat(3, minmax(0, 1fr));
  gap: 12px;
}
.builder {
  align-items: flex-end;
}
.builder > div {
  flex: 1 1 100px;
}
.builder > .name-list {
  flex: 3 1 240px;
}
.analysis {
  height: 150px;
}
</style>
