<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, ref } from 'vue'
import FormField from '../../components/FormField.vue'
import { useMapping } from '../context'
import NameList from '../inputs/NameList.vue'
import PairList, { type PairSide } from '../inputs/PairList.vue'
import SuggestInput from '../inputs/SuggestInput.vue'
import { isUnique, type Block } from '../rows'
import ColumnChoice from './ColumnChoice.vue'
import FilterInput from './FilterInput.vue'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block; tables: string[] }>()
const { opened, edit, patch, faultAt } = useMapping()

const embed = computed(() => props.block.embed!)
const parent = computed(() => props.block.parent!)
const side = (name: string, schema?: Block['schema']): PairSide & { table: string } => ({
  table: schema?.name ?? name,
  label: `Column of ${schema?.name ?? name}`,
  suggestions: schema?.columns.map((column) => column.name),
})
const own = computed(() => side(embed.value.from, props.block.schema))
const outer = computed(() => side(parent.value.label, parent.value.schema))
const link = computed(() => {
  const { through } = embed.value
  return through && side(through.from, props.block.member.related[through.from])
})
const orders = computed(() => own.value.suggestions?.flatMap((name) => [name, `${name} desc`]))
const error = (...path: string[]): string | undefined => faultAt(props.block, path)?.message

/** An embed always names a table, so a blank is only shown. */
const typedFrom = ref<string | undefined>(embed.value.from)

function remove(): void {
  edit(parent.value, ['embed', props.block.at.at(-1)!], undefined)
  opened.value = undefined
}

/** One object would drop the other rows that match, so a choice of columns that several rows can share makes an array. */
function setMatch(match: Record<string, string> = {}): void {
  const { schema } = props.block
  const { through, orderBy, nested, match: before } = embed.value
  const columns = Object.keys(match)
  const decides = schema && columns.length > 0 && !through && !orderBy && !nested
  const changed = columns.join() !== Object.keys(before).join()
  patch(props.block, { match, ...(decides && changed && { many: !isUnique(schema, columns) || undefined }) })
}

function setLinkTable(from?: string): void {
  const through = from ? { from, match: embed.value.through?.match ?? {} } : undefined
  patch(props.block, { through, ...(through && { many: true }) })
}
</script>

<template>
  <PanelFrame :title="block.path" :subtitle="`joined from ${block.label}`">
    <template #actions>
      <NButton size="small" quaternary @click="opened = { panel: 'join', key: block.key }">Join to this</NButton>
      <NButton size="small" quaternary @click="remove">Remove join</NButton>
    </template>
    <div class="relation">
      <FormField label="Table" :error="error('from')">
        <SuggestInput
          v-model="typedFrom"
          :suggestions="tables"
          @update:model-value="$event && edit(block, ['from'], $event)"
        />
      </FormField>
      <PairList
        :model-value="embed.match"
        :label="`Matched on: ${own.table} = ${(link ?? outer).table}`"
        sign="="
        :left="own"
        :right="link ?? outer"
        :error="error('match')"
        @update:model-value="setMatch"
      />
      <FormField label="Link table" :error="error('through', 'from')">
        <SuggestInput
          :model-value="embed.through?.from"
          :suggestions="tables"
          placeholder="None"
          @update:model-value="setLinkTable"
        />
      </FormField>
      <PairList
        v-if="link"
        :model-value="embed.through?.match"
        :label="`Linked on: ${link.table} = ${outer.table}`"
        sign="="
        :left="link"
        :right="outer"
        :error="error('through', 'match')"
        @update:model-value="edit(block, ['through', 'match'], $event ?? {})"
      />
      <p v-else class="small muted aside">Only for a many-to-many relation.</p>
      <div class="stack shape">
        <NCheckbox
          v-if="!embed.through"
          :checked="!!embed.many"
          @update:checked="
            patch(block, $event ? { many: true } : { many: undefined, nested: undefined, orderBy: undefined })
          "
        >
          An array of rows
        </NCheckbox>
        <NCheckbox
          v-if="embed.many || embed.through"
          :checked="!!embed.nested"
          @update:checked="edit(block, ['nested'], $event || undefined)"
        >
          Nested, to match per element
        </NCheckbox>
      </div>
      <NameList
        v-if="embed.many || embed.through"
        :model-value="embed.orderBy"
        label="Ordered by"
        placeholder="The key"
        :suggestions="orders"
        :error="error('orderBy')"
        @update:model-value="edit(block, ['orderBy'], $event)"
      />
    </div>
    <FilterInput :block="block" />
    <ColumnChoice :block="block" />
  </PanelFrame>
</template>

<style scoped>
.relation {
  display: grid;
  grid-template-columns: minmax(0, 2fr) minmax(0, 3fr);
  gap: 8px 14px;
  align-items: start;
}
.aside {
  padding-top: 29px;
}
.shape {
  gap: 4px;
  align-self: end;
}
</style>
