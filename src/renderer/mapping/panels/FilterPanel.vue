<script setup lang="ts">
import { computed } from 'vue'
import FormField from '../../components/FormField.vue'
import TextInput from '../../components/TextInput.vue'
import { sourceCan } from '../../engine-client/capabilities'
import { useMapping } from '../context'
import PairList from '../inputs/PairList.vue'
import QueryList from '../inputs/QueryList.vue'
import type { Block } from '../rows'
import { FIELD_TYPES } from '../vocabulary'
import ColumnChoice from './ColumnChoice.vue'
import FilterInput from './FilterInput.vue'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block }>()
const { task, edit, faultAt } = useMapping()
const rule = computed(() => props.block.rule)
const hasCells = computed(() => sourceCan(task.value.sources[props.block.member.source]).cells)
</script>

<template>
  <PanelFrame title="Rows and columns" :subtitle="block.label">
    <template v-if="hasCells">
      <FormField
        label="Families and cells to copy"
        hint="A family takes all its cells, also those that appear later."
        :error="faultAt(block, ['cells', 'select'])?.message"
      >
        <TextInput
          :model-value="rule.cells?.select"
          placeholder="All. Or, for example, personal,purchase,review:date"
          @update:model-value="edit(block, ['cells', 'select'], $event)"
        />
      </FormField>
      <PairList
        :model-value="rule.cells?.types"
        label="Cells that are not text"
        sign="is"
        :left="{ label: 'family:qualifier' }"
        :right="{ label: 'Type', suggestions: FIELD_TYPES.hbase }"
        :error="faultAt(block, ['cells', 'types'])?.message"
        @update:model-value="edit(block, ['cells', 'types'], $event)"
      />
    </template>
    <QueryList
      v-else-if="rule.querySql"
      :model-value="rule.querySql"
      :fault="faultAt(block, ['querySql'])"
      @update:model-value="$event.length && edit(block, ['querySql'], $event)"
    />
    <template v-else>
      <FilterInput :block="block" autofocus />
      <p class="small muted">
        The server evaluates it, and commas between conditions mean AND. A row that stops matching loses its document.
      </p>
    </template>
    <ColumnChoice :block="block" />
  </PanelFrame>
</template>
