<script setup lang="ts">
import { computed, ref } from 'vue'
import FormField from '../../components/FormField.vue'
import SegmentedChoice from '../../components/SegmentedChoice.vue'
import TextInput from '../../components/TextInput.vue'
import { targetCan } from '../../engine-client/capabilities'
import { useMapping } from '../context'
import ExpressionEditor from '../inputs/ExpressionEditor.vue'
import NameList from '../inputs/NameList.vue'
import { orUnset } from '../paths'
import type { Block } from '../rows'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block }>()
const { task, edit, faultAt } = useMapping()

const WAYS = [
  { value: 'key', label: 'The key' },
  { value: 'columns', label: 'Chosen columns' },
  { value: 'expression', label: 'An expression' },
] as const
type Way = (typeof WAYS)[number]['value']

const rule = computed(() => props.block.rule)
const chosen = ref<Way>('key')
const way = computed<Way>(() => {
  const { id } = rule.value
  return id === undefined ? chosen.value : Array.isArray(id) ? 'columns' : 'expression'
})
const columns = computed(() => props.block.schema?.columns.map(({ name }) => name) ?? [])
const namesKey = computed(() => rule.value.key || rule.value.querySql || targetCan(task.value.target).sqlTables)
const fault = computed(() => faultAt(props.block, ['id']))
const key = computed(() => (rule.value.key ?? props.block.schema?.key ?? []).join(', '))

function setId(way: Way, id?: string | string[]): void {
  chosen.value = way
  edit(props.block, ['id'], orUnset(id))
}
</script>

<template>
  <PanelFrame :title="targetCan(task.target).columnFamilies ? 'Row key' : 'Document id'" :subtitle="block.label">
    <template #actions>
      <SegmentedChoice :model-value="way" label="Made from" :options="WAYS" @update:model-value="setId($event)" />
    </template>
    <ExpressionEditor
      v-if="way === 'expression'"
      :model-value="typeof rule.id === 'string' ? rule.id : undefined"
      :block="block"
      label="Id expression"
      placeholder="{{ concat('p', id, '-', $table) }}"
      :fault="fault"
      @update:model-value="setId('expression', $event)"
    />
    <div v-else class="row parts">
      <NameList
        v-if="way === 'columns'"
        class="grow"
        :model-value="Array.isArray(rule.id) ? rule.id : undefined"
        label="Id columns, in order"
        placeholder="Add a column"
        :suggestions="columns"
        :error="fault?.message"
        hint="Two rows with one id are listed as a reject."
        @update:model-value="setId('columns', $event)"
      />
      <NameList
        v-else-if="namesKey"
        class="grow"
        :model-value="rule.key"
        label="Key columns"
        :placeholder="key || 'Add a column'"
        :suggestions="columns"
        :error="faultAt(block, ['key'])?.message"
        :hint="targetCan(task.target).sqlTables ? 'They become the primary key.' : 'They identify a row of the query.'"
        @update:model-value="edit(block, ['key'], $event)"
      />
      <p v-else class="grow muted">
        <template v-if="key"
          >The id is the text of <code>{{ key }}</code>. Merged shards add the table's name.</template
        >
        <template v-else>This table has no key, so ids come from whole rows, and every change rescans it.</template>
      </p>
      <FormField label="Separator" class="separator" :error="faultAt(block, ['separator'])?.message">
        <TextInput
          :model-value="rule.separator"
          placeholder="_"
          @update:model-value="edit(block, ['separator'], $event)"
        />
      </FormField>
    </div>
  </PanelFrame>
</template>

<style scoped>
.parts {
  align-items: flex-start;
  gap: 16px;
}
.separator {
  width: 110px;
}
</style>
