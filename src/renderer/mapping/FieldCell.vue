<script setup lang="ts">
import { Braces, Brackets, CircleAlert, Hash, Search, SlidersHorizontal, TriangleAlert } from '@lucide/vue'
import { computed } from 'vue'
import { useMapping } from './context'
import { FIELD_TYPES } from './vocabulary'
import InlineName from './InlineName.vue'
import { orUnset } from './paths'
import { idColumns, type MapRow } from './rows'

const props = defineProps<{ row: MapRow; tabindex: number; first: boolean }>()
defineEmits<{ open: [] }>()

const { task, preview, planned, fields, pointed, edit, rename, setIndex, faultAt } = useMapping()
const block = computed(() => props.row.block)
const field = computed(() => fields.value.get(props.row.key))
const plainName = computed(() => props.row.column?.name ?? props.row.entry)
/** The engine changes a column's name where the target refuses it, or another table of a view has it too. */
const givenName = computed(() => {
  const { path } = block.value
  return field.value?.named === false ? field.value.path.slice(path ? path.length + 1 : 0) : plainName.value
})
/** Only a row under the focus or the pointer lists its choices: they would be a fifth of the cost of scrolling. */
const inUse = computed(() => props.tabindex === 0 || pointed.value === props.row.key)
const types = computed(() => [
  ...new Set([inUse.value ? FIELD_TYPES[task.value.target.kind] : [], props.row.options.type ?? []].flat()),
])

const idText = computed(() => {
  const { id, separator = '_' } = block.value.rule
  const columns = idColumns(block.value)
  return typeof id === 'string' ? id : columns.join(` ${separator} `) || 'from the whole row'
})

const flag = computed(() => {
  const { kind, entry } = props.row
  const within = kind === 'id' ? ['id'] : kind === 'table' ? [] : ['fields', entry]
  const fault = kind === 'table' && !block.value.embed ? undefined : faultAt(block.value, within)
  const text = fault?.message ?? field.value?.conflict
  if (text) return { icon: CircleAlert, tone: 'danger', text }
  const { outdated, lossy } = field.value ?? {}
  return outdated || lossy ? { icon: TriangleAlert, tone: 'warn', text: outdated ?? `Lossy: ${lossy}` } : undefined
})

/** How it differs from the index on the server. */
const difference = computed(() => {
  if (!field.value || !planned.value?.mapping?.existing) return undefined
  const { existingType, type } = field.value
  return existingType === undefined ? 'new' : existingType === type ? undefined : `is ${existingType}`
})

function setOption(option: string, value: string | undefined): void {
  edit(block.value, ['fields', props.row.entry, option], orUnset(value))
}
</script>

<template>
  <div v-if="row.kind === 'table' && !block.embed && first" class="cell head">
    <Search :size="14" class="toned tone-accent" />
    <InlineName
      class="index-name"
      data-stop="name"
      :tabindex="tabindex"
      :name="block.rule.to ?? preview?.index?.name ?? ''"
      label="Index name"
      lazy
      @rename="setIndex(orUnset($event), preview?.index?.view)"
    />
    <span v-if="planned" class="small muted nowrap">{{ planned.mapping?.existing ? 'exists' : 'to be created' }}</span>
    <button
      type="button"
      class="bare"
      data-stop="more"
      :tabindex="tabindex"
      aria-label="Options of the index"
      @click.stop="$emit('open')"
    >
      <SlidersHorizontal :size="13" />
    </button>
  </div>

  <div v-else-if="(row.kind === 'table' && !block.embed) || row.joins" class="cell small muted">
    <span class="truncate note">{{ row.joins ? `into ${row.path}, above` : `From ${block.label}` }}</span>
  </div>

  <div v-else-if="!row.included" class="cell small muted">
    <span v-for="n in block.depth" :key="n" class="guide" /><span class="truncate note">{{
      row.replacedBy ? `replaced by ${row.replacedBy}` : 'left out'
    }}</span>
  </div>

  <div v-else class="cell">
    <span v-for="n in block.depth - (row.kind === 'table' ? 1 : 0)" :key="n" class="guide" />
    <template v-if="row.kind === 'id'">
      <span class="mono id">_id</span>
      <Hash :size="12" class="toned tone-warn" />
      <span class="mono muted truncate grow id-text" :title="idText">{{ idText }}</span>
    </template>
    <template v-else-if="row.kind === 'table' && block.embed">
      <component
        :is="block.embed.many || block.embed.through ? Brackets : Braces"
        :size="14"
        class="toned tone-ok opener"
      />
      <InlineName
        class="embed-name"
        data-stop="name"
        :tabindex="tabindex"
        :name="block.embed.as"
        :label="`Field name of ${block.label}`"
        @rename="$event && edit(block, ['as'], $event)"
      />
    </template>
    <span v-else-if="row.kind === 'made'" class="mono truncate grow id">{{ row.entry }}</span>
    <InlineName
      v-else
      data-stop="name"
      :tabindex="tabindex"
      :name="row.options.name ?? givenName"
      :label="`Field name of ${plainName}`"
      @rename="rename(row, $event === (field?.named === false ? undefined : plainName) ? undefined : orUnset($event))"
    />

    <span
      v-if="flag"
      class="row toned"
      :class="`tone-${flag.tone}`"
      role="img"
      :aria-label="flag.text"
      :title="flag.text"
    >
      <component :is="flag.icon" :size="14" />
    </span>
    <span v-if="difference" class="difference toned" :class="difference === 'new' ? 'tone-ok' : 'tone-warn'">
      {{ difference }}
    </span>
    <span v-if="row.options.value?.includes('{{')" class="formula toned tone-retry" :title="row.options.value">ƒ</span>
    <span v-if="row.kind === 'made'" class="traits muted truncate">from code</span>
    <span v-else-if="field?.choice?.seen && !field.traits.includes('stored only')" class="traits muted truncate">
      rows: {{ field.choice.seen }}
    </span>
    <span v-else-if="field?.traits.length" class="traits muted truncate" :title="field.traits.join(', ')">
      {{ field.traits.join(', ').replace('keyword sub-field', '+ keyword').replace('scaled by ', '×') }}
    </span>
    <span v-if="row.kind === 'table'" class="type tone-ok chosen">
      {{ block.embed?.nested ? 'nested' : block.embed?.many || block.embed?.through ? 'array' : 'object' }}
    </span>
    <span v-else-if="row.kind !== 'id'" class="type" :class="row.options.type ? 'tone-accent chosen' : 'tone-neutral'">
      {{ row.options.type ?? field?.type ?? (row.kind === 'made' ? 'automatic' : '…') }}
      <select
        data-stop="type"
        :tabindex="tabindex"
        :value="row.options.type ?? ''"
        :aria-label="`Type of ${plainName}`"
        @click.stop
        @change="setOption('type', ($event.target as HTMLSelectElement).value)"
      >
        <option value="">Automatic{{ row.options.type || !field ? '' : ` (${field.type})` }}</option>
        <option v-for="type in types" :key="type">{{ type }}</option>
      </select>
    </span>
    <button
      type="button"
      class="bare more"
      data-stop="more"
      :tabindex="tabindex"
      :aria-label="`Options of ${row.path}`"
      @click.stop="$emit('open')"
    >
      <SlidersHorizontal :size="13" />
    </button>
  </div>
</template>

<style scoped>
.cell {
  gap: 5px;
  padding: 0 4px 0 8px;
}
.head {
  padding-left: 14px;
}
.index-name {
  font: 600 13px var(--font-sans);
}
.embed-name {
  font-weight: 650;
}
.note,
.id,
.opener {
  margin-left: 6px;
}
.note {
  font-style: italic;
}
.id-text {
  padding-left: 8px;
  font-size: 11.5px;
  text-align: right;
}
.guide {
  flex: none;
  align-self: stretch;
  width: 4px;
  margin-left: 12px;
  border-left: 1px solid var(--border-strong);
}
.traits,
.difference {
  font-size: 11px;
}
.traits {
  flex-shrink: 1000;
}
.difference {
  font-weight: 560;
  white-space: nowrap;
}
.formula {
  font: italic 600 14px/1 var(--font-sans);
}
.type {
  position: relative;
  flex: none;
  padding: 1px 7px;
  border-radius: 5px;
  background: var(--tone-soft);
  color: var(--tone);
  font: 11px/18px var(--font-mono);
}
.type:has(select:hover) {
  box-shadow: inset 0 0 0 1px var(--border-strong);
}
.type:has(select:focus-visible) {
  outline: 2px solid var(--accent);
}
select {
  position: absolute;
  inset: -2px 0;
  width: 100%;
  background: var(--surface);
  color: var(--text);
  font: 12px var(--font-mono);
  opacity: 0;
  cursor: pointer;
}
</style>
