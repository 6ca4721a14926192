<script setup lang="ts">
import type { DesignProblem, Rule } from '../../../engine/api'
import FormField from '../../components/FormField.vue'
import TextInput from '../../components/TextInput.vue'
import { sourceCan } from '../../engine-client/capabilities'
import CodeEditor from '../../mapping/CodeEditor.vue'
import NameList from '../../mapping/inputs/NameList.vue'
import { orUnset, setIn } from '../../mapping/paths'
import { useWizard } from '../context'

/** What one rule's dialog and the bulk edit have in common. `unset` says what an empty input means. */
const props = defineProps<{ noun: string; unset?: string; columns?: string[]; problems?: DesignProblem[] }>()
const rule = defineModel<Rule>({ required: true })

const { task } = useWizard()
const speaksSql = Object.values(task.value.sources).some((spec) => sourceCan(spec).sql)

const set = (key: keyof Rule, value: unknown): void => void (rule.value = setIn(rule.value, [key], orUnset(value)))
const fault = (key: keyof Rule): DesignProblem | undefined => props.problems?.find(({ path }) => path?.[0] === key)

/** One entry in braces is an expression; anything else is a list of columns. */
const setId = (parts?: string[]): void => set('id', parts?.length === 1 && parts[0]!.includes('{{') ? parts[0] : parts)
</script>

<template>
  <FormField
    :label="`Into the ${noun}`"
    :hint="rule.querySql ? undefined : 'Several tables with one name are merged as shards.'"
    :error="fault('to')?.message"
  >
    <TextInput
      :model-value="rule.to"
      :placeholder="rule.querySql ? '' : (unset ?? 'Named after each table')"
      @update:model-value="set('to', $event)"
    />
  </FormField>
  <FormField v-if="!rule.querySql && (speaksSql || rule.where)" label="Row filter">
    <CodeEditor
      :model-value="rule.where"
      language="sql"
      label="Row filter"
      :placeholder="unset ?? 'All rows'"
      :words="columns?.map((label) => ({ label }))"
      :fault="fault('where')"
      @update:model-value="set('where', $event)"
    />
  </FormField>
  <div class="form-grid">
    <NameList
      v-if="rule.querySql"
      :model-value="rule.key"
      label="Key columns"
      placeholder="Those that identify a row"
      :suggestions="columns"
      :error="fault('key')?.message"
      @update:model-value="set('key', $event)"
    />
    <NameList
      v-else
      :model-value="rule.id ? [rule.id].flat() : undefined"
      label="Id columns, or an expression"
      :placeholder="unset ?? 'The key'"
      :suggestions="columns"
      :error="fault('id')?.message"
      @update:model-value="setId"
    />
    <NameList
      :model-value="rule.exclude"
      label="Columns to leave out"
      :placeholder="unset ?? 'None'"
      :suggestions="columns"
      :error="fault('exclude')?.message"
      @update:model-value="set('exclude', $event)"
    />
  </div>
</template>
