<script setup lang="ts">
import { ChevronRight, Funnel, KeyRound, Layers, Link2, SquareTerminal, Table2 } from '@lucide/vue'
import { computed } from 'vue'
import { formatCompact } from '../format'
import { useMapping } from './context'
import type { MapRow } from './rows'

const props = defineProps<{ row: MapRow; tabindex: number; folded: boolean }>()
defineEmits<{ fold: [] }>()

const { copy, opened, faultAt } = useMapping()
const block = computed(() => props.row.block)
const title = computed(() => {
  const { member, embed, rule, label } = block.value
  return member.shards > 1 && !embed && rule.from?.includes('*') ? rule.from : label
})
const icon = computed(() => {
  const { member, embed, rule } = block.value
  return embed ? Link2 : rule.querySql ? SquareTerminal : member.shards > 1 ? Layers : Table2
})
const role = computed(() => {
  const { schema } = block.value
  if (schema?.key.includes(props.row.column!.name)) return { icon: KeyRound, label: 'Key', tone: 'warn' }
  const parent = schema?.foreignKeys.find(({ columns }) => columns.includes(props.row.column!.name))?.parent
  return parent && { icon: Link2, label: `Refers to ${parent.name}`, tone: 'neutral' }
})

/** Without the labels of an ENUM or SET, and without display widths, which say nothing about the values. */
const shortType = (type: string): string => type.replace(/(?<=^enum|^set)\(.*|(?<=int|year)\((?!1\))\d+\)/s, '')
</script>

<template>
  <div v-if="row.kind === 'table'" class="cell head">
    <button
      type="button"
      class="bare"
      data-stop="include"
      :tabindex="tabindex"
      :aria-expanded="!folded"
      :aria-label="`Columns of ${title}`"
      @click.stop="$emit('fold')"
    >
      <ChevronRight :size="14" :style="{ rotate: folded ? '0deg' : '90deg' }" />
    </button>
    <component :is="icon" :size="14" class="toned" :class="block.embed ? 'tone-ok' : 'tone-neutral'" />
    <span class="row grow title" :title="title"
      ><span v-if="!block.embed" class="muted truncate">{{ title.slice(0, title.indexOf('.') + 1) }}</span
      ><strong class="truncate">{{ title.slice(title.indexOf('.') + 1) }}</strong></span
    >
    <span v-if="block.embed?.through" class="small muted truncate">
      via {{ block.member.related[block.embed.through.from]?.name ?? block.embed.through.from }}
    </span>
    <span v-else-if="!block.embed && block.member.shards > 1" class="small nowrap toned tone-production">
      {{ block.member.shards }} shards
    </span>
    <span v-else-if="block.schema?.rows" class="small muted nowrap"
      >~{{ formatCompact(block.schema.rows) }} {{ block.schema.rows > 1 ? 'rows' : 'row' }}</span
    >
  </div>

  <div v-else-if="row.kind === 'id'" class="cell">
    <button
      type="button"
      class="bare grow filter"
      :class="faultAt(block, ['where']) ? 'toned tone-danger' : block.shape.where ? 'toned tone-accent' : 'muted'"
      data-stop="include"
      :tabindex="tabindex"
      @click.stop="opened = { panel: 'filter', key: block.key }"
    >
      <Funnel :size="13" />
      <span class="truncate" :class="block.shape.where ? 'mono' : 'small'">{{ block.shape.where ?? 'All rows' }}</span>
    </button>
  </div>

  <div v-else-if="row.column" class="cell" :class="{ muted: !row.included }">
    <input
      type="checkbox"
      data-stop="include"
      :tabindex="tabindex"
      :checked="row.included"
      :disabled="!!row.replacedBy"
      :aria-label="`Copy ${row.column.name}`"
      @click.stop
      @change="copy(block, [row.column.name], !row.included)"
    />
    <span class="mono truncate" :title="row.column.name">{{ row.column.name }}</span>
    <span
      v-if="role"
      class="row toned"
      :class="`tone-${role.tone}`"
      role="img"
      :aria-label="role.label"
      :title="role.label"
    >
      <component :is="role.icon" :size="12" />
    </span>
    <span class="sql-type muted truncate" :title="row.column.sqlType">{{ shortType(row.column.sqlType) }}</span>
  </div>

  <div v-else />
</template>

<style scoped>
.title {
  gap: 0;
}
.title strong {
  flex: none;
  max-width: 100%;
}
.filter {
  gap: 8px;
  padding-left: 1px;
}
.sql-type {
  flex: 1 1 0;
  font-size: 11.5px;
  text-align: right;
}
</style>
