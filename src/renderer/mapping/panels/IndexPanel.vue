<script setup lang="ts">
import { computed } from 'vue'
import FormField from '../../components/FormField.vue'
import TextInput from '../../components/TextInput.vue'
import { targetCan } from '../../engine-client/capabilities'
import { useMapping } from '../context'
import NameList from '../inputs/NameList.vue'
import SettingsEditor from '../inputs/SettingsEditor.vue'
import type { Block } from '../rows'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block }>()
const { task, preview, edit, setIndex, faultAt } = useMapping()

const index = computed(() => preview.value?.index)
const merged = computed(() => index.value?.view || (index.value?.parts.flatMap(({ tables }) => tables).length ?? 0) > 1)
const columns = computed(() => props.block.schema?.columns.map(({ name }) => name))
</script>

<template>
  <PanelFrame :title="`Settings of ${index?.name ?? block.rule.to ?? 'the index'}`">
    <NameList
      v-if="merged"
      :model-value="index?.view"
      label="Merge the tables' rows into one document by"
      placeholder="No columns: each row is a document of its own, as with shards"
      hint="A data view: rows with equal values in these columns share a document."
      :suggestions="columns"
      @update:model-value="setIndex(index?.name, $event)"
    />
    <SettingsEditor
      v-if="targetCan(task.target).search"
      :model-value="block.rule.settings"
      :inherited="task.settings"
      @update:model-value="edit(block, ['settings'], $event)"
    />
    <FormField
      v-else-if="targetCan(task.target).columnFamilies"
      label="Column family"
      hint="For fields that name none. Rename a field to family:qualifier to place it elsewhere."
      :error="faultAt(block, ['family'])?.message"
    >
      <TextInput
        :model-value="block.rule.family"
        placeholder="f"
        @update:model-value="edit(block, ['family'], $event)"
      />
    </FormField>
    <p v-else class="muted">The primary key is set on the id row, and each column's type on its own row.</p>
  </PanelFrame>
</template>
