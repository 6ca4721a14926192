<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed } from 'vue'
import { useMapping } from '../context'
import { orUnset } from '../paths'
import { rowsOf, type Block } from '../rows'

const props = defineProps<{ block: Block }>()
const { patch, copy } = useMapping()

const columns = computed(() => rowsOf([{ ...props.block, parent: undefined }]).filter(({ column }) => column))
const names = (copied?: boolean): string[] =>
  columns.value.filter(({ included }) => included === (copied ?? included)).map(({ column }) => column!.name)

/** The same columns, named as a deny list or as an allow list. */
function takeNew(take: boolean): void {
  patch(props.block, { include: take ? undefined : names(true), exclude: take ? orUnset(names(false)) : undefined })
}
</script>

<template>
  <div class="row wrap">
    <NButton size="small" @click="copy(block, names(), true)">Copy all columns</NButton>
    <NButton size="small" @click="copy(block, names(), false, { include: [], exclude: undefined })">Copy none</NButton>
    <NCheckbox :checked="!block.shape.include" @update:checked="takeNew"
      >Also copy columns that are added later</NCheckbox
    >
  </div>
</template>
