<script setup lang="ts">
import { Asterisk, ListChecks, SquareTerminal, Tags, X } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, shallowRef } from 'vue'
import type { Rule } from '../../../engine/api'
import ActionMenu from '../../components/ActionMenu.vue'
import EmptyState from '../../components/EmptyState.vue'
import IconButton from '../../components/IconButton.vue'
import VirtualRows from '../../components/VirtualRows.vue'
import { sourceCan } from '../../engine-client/capabilities'
import { formatCount, plural } from '../../format'
import { indexNoun } from '../../mapping/vocabulary'
import { useWizard } from '../context'
import NamingDialog from './NamingDialog.vue'
import RuleDialog from './RuleDialog.vue'

const { task, selection } = useWizard()
const editing = shallowRef<{ place: number; rule: Rule }>()
const naming = ref(false)
const noun = computed(() => indexNoun(task.value.target?.kind))

const add = (rule: Rule): void => void (editing.value = { place: task.value.tables.length, rule })
const remove = (place: number): void =>
  void (task.value = { ...task.value, tables: task.value.tables.toSpliced(place, 1) })
defineExpose({ add })

const additions = computed(() => [
  { label: 'A table or pattern by name', icon: Asterisk, run: () => add({}) },
  {
    label: 'A SQL query',
    icon: SquareTerminal,
    disabled: Object.values(task.value.sources).every((spec) => !sourceCan(spec).sql),
    run: () => add({ querySql: [] }),
  },
])

const outcomes = computed(() => {
  const byRule = new Map<number, { indices: Set<string>; tables: number }>()
  for (const { name, parts } of selection.outline.value?.indices ?? []) {
    for (const { rule, tables } of parts) {
      const { indices = new Set<string>(), tables: counted = 0 } = byRule.get(rule) ?? {}
      byRule.set(rule, { indices: indices.add(name), tables: counted + tables.length })
    }
  }
  return byRule
})
const faults = computed(() => new Map(selection.outline.value?.problems.map((problem) => [problem.rule, problem])))

function outcome(rule: Rule, place: number): string {
  const { indices, tables = 0 } = outcomes.value.get(place) ?? {}
  if (!indices) return selection.outline.value ? 'Takes no table today' : ''
  const target = indices.size === 1 ? [...indices][0] : plural(indices.size, ...noun.value)
  const passed = selection.outline.value?.passedOver.filter((one) => one.rule === place).length
  const notes = [
    passed && `${formatCount(passed)} passed over`,
    rule.where && 'filter',
    rule.id && 'id',
    rule.embed && plural(rule.embed.length, 'join'),
    rule.code && 'code',
  ]
  return [`${rule.from?.includes('*') ? `${plural(tables, 'table')} ` : ''}→ ${target}`, ...notes]
    .filter(Boolean)
    .join(' · ')
}
</script>

<template>
  <section class="card rules" aria-labelledby="wizard-rules">
    <div class="row head">
      <h2 id="wizard-rules" class="grow">In this task</h2>
      <ActionMenu label="Add" text :items="additions" />
    </div>
    <p v-if="faults.has(undefined)" class="fault small" role="alert">{{ faults.get(undefined)!.message }}</p>
    <VirtualRows
      v-if="task.tables.length"
      v-slot="{ item, index }"
      class="grow list"
      label="Rules"
      :items="task.tables"
      :row-height="50"
    >
      <div class="row rule">
        <button type="button" class="grow" @click="editing = { place: index, rule: item }">
          <span class="mono truncate">
            <span v-if="item.source" class="muted">{{ `${[item.source].flat().join(', ')}: ` }}</span>{{
              item.from ?? item.querySql?.[0]
            }}
            <span v-if="item.only" class="muted">only {{ item.only.length }}</span>
            <span v-if="item.except" class="muted">except {{ item.except.length }}</span>
          </span>
          <span v-if="faults.has(index)" class="small truncate toned tone-danger" :title="faults.get(index)!.message">
            {{ faults.get(index)!.message }}
          </span>
          <span v-else class="small muted truncate">{{ outcome(item, index) }}</span>
        </button>
        <IconButton :icon="X" :label="`Remove ${item.from ?? 'the query'}`" @click="remove(index)" />
      </div>
    </VirtualRows>
    <div v-else class="row grow nothing">
      <EmptyState
        :icon="ListChecks"
        title="Nothing chosen yet"
        text="Tick tables on the left. A whole database or server also takes the tables that it gains later."
      />
    </div>
    <div class="row foot">
      <NButton size="small" quaternary @click="naming = true">
        <template #icon><Tags :size="14" /></template>Naming…
      </NButton>
      <code class="grow truncate muted template">{{ task.naming?.template ?? '{database}_{table}' }}</code>
    </div>
    <RuleDialog v-if="editing" v-bind="editing" @close="editing = undefined" />
    <NamingDialog v-if="naming" @close="naming = false" />
  </section>
</template>

<style scoped>
.rules {
  display: flex;
  flex-direction: column;
  overflow: hidden;
}
.head {
  flex: none;
  height: 50px;
  padding: 0 10px 0 16px;
  border-bottom: 1px solid var(--border);
}
.foot {
  flex: none;
  height: 44px;
  padding: 0 14px 0 6px;
  border-top: 1px solid var(--border);
}
.template {
  font-size: 11px;
  text-align: right;
}
.list {
  min-height: 0;
  outline-offset: -2px;
}
.rule {
  gap: 0;
  height: 50px;
  padding-right: 8px;
  border-bottom: 1px solid var(--border);
}
.rule:hover {
  background: var(--bg);
}
.rule > .grow {
  height: 100%;
  padding: 0 4px 0 16px;
  border: 0;
  outline-offset: -2px;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}
.rule .truncate {
  display: block;
}
.nothing {
  justify-content: center;
}
.fault {
  padding: 8px 16px;
  background: var(--danger-soft);
  color: var(--danger);
}
</style>
