<script setup lang="ts">
import { ArrowRight, Plus } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, useTemplateRef, watch } from 'vue'
import type { SavedConnection, SourceSpec, TargetSpec } from '../../engine/api'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import ConnectionPicker from '../connections/ConnectionPicker.vue'
import { addressOf } from '../connections/presets'
import InlineName from '../mapping/InlineName.vue'
import { freeName } from '../mapping/paths'
import { useConnections } from '../stores/connections'
import { useWizard } from './context'
import { withSource, withSourceRenamed } from './sources'

const { task, base, set } = useWizard()
const connections = useConnections()

const names = computed(() => Object.keys(task.value.sources))
/** The source on show; it may be one that has no connection yet. */
const shown = ref(names.value[0] ?? 'main')
const tabs = computed(() => [...new Set([...names.value, shown.value])].map((name) => ({ value: name, label: name })))
const source = computed(() => task.value.sources[shown.value])

const sourceId = computed(() => connections.withId(source.value?.connection)?.id)
const targetId = computed(() => connections.withId(task.value.target?.connection)?.id)

function pick({ id, role, spec: saved }: SavedConnection): void {
  const spec = { ...saved, connection: id }
  if (role === 'source') task.value = withSource(task.value, shown.value, spec as SourceSpec)
  else set(['target'], spec as TargetSpec)
}

function rename(name: string): void {
  if (!name || names.value.includes(name)) return
  task.value = withSourceRenamed(task.value, shown.value, name)
  shown.value = name
}

function removeSource(): void {
  task.value = withSource(task.value, shown.value, undefined)
  shown.value = names.value[0] ?? 'main'
}

watch(
  () => connections.loaded,
  () => {
    for (const [role, chosen] of [
      ['source', source.value],
      ['target', task.value.target],
    ] as const) {
      const [only, another] = connections.ofRole(role)
      if (only && !another && !chosen) pick(only)
    }
  },
  { immediate: true },
)

// While an end has no saved connection, the cursor waits in the first field of its form.
const ends = useTemplateRef('ends')
watch(
  [ends, () => connections.loaded, sourceId],
  () =>
    setTimeout(
      () => document.activeElement?.closest('form') ?? ends.value?.querySelector<HTMLElement>('form input')?.focus(),
    ),
  { flush: 'post' },
)
</script>

<template>
  <div class="page-body">
    <div ref="ends" class="ends">
      <section class="card" aria-labelledby="wizard-source">
        <div class="card-head">
          <h2 id="wizard-source">Source</h2>
          <span class="muted grow truncate">Millrace only reads it</span>
          <NButton v-if="source" size="small" quaternary @click="shown = freeName('source', names)">
            <template #icon><Plus :size="14" /></template>Another source
          </NButton>
        </div>
        <div class="card-body stack">
          <template v-if="tabs.length > 1">
            <SegmentedChoice v-model="shown" class="tabs" label="Sources of this task" :options="tabs" />
            <div class="row naming">
              <FormField v-if="source && !base?.sources[shown]" class="grow" label="Its name in the task">
                <InlineName class="name" :name="shown" label="Its name in the task" lazy @rename="rename" />
              </FormField>
              <span v-else class="grow" />
              <NButton @click="removeSource">Remove {{ shown }}</NButton>
            </div>
          </template>
          <NoticeBox v-if="source && !sourceId && connections.loaded" tone="neutral">
            The task reads {{ addressOf(source) }}, but not through one of your connections. It stays so unless you
            choose one.
          </NoticeBox>
          <ConnectionPicker :key="shown" role="source" :model-value="sourceId" @pick="pick" />
        </div>
      </section>

      <span class="flow"><ArrowRight :size="15" /></span>

      <section class="card" aria-labelledby="wizard-target">
        <div class="card-head">
          <h2 id="wizard-target">Target</h2>
          <span class="muted grow truncate">Nothing is written until you start the task</span>
        </div>
        <div class="card-body stack">
          <NoticeBox v-if="task.target && !targetId && connections.loaded" tone="neutral">
            The task writes to {{ addressOf(task.target) }}, but not through one of your connections. It stays so unless
            you choose one.
          </NoticeBox>
          <ConnectionPicker role="target" :model-value="targetId" @pick="pick" />
        </div>
      </section>
    </div>
  </div>
</template>

<style scoped>
.page-body {
  padding-top: 0;
}
.ends {
  display: grid;
  grid-template-columns: minmax(0, 1fr) auto minmax(0, 1fr);
  gap: 6px;
  align-items: start;
}
.flow {
  display: grid;
  place-items: center;
  height: 48px;
  color: var(--text-3);
}
.tabs {
  align-self: flex-start;
}
.naming {
  align-items: flex-end;
}
.naming .name {
  flex: none;
  min-width: 100%;
  height: 32px;
  padding: 0 11px;
  border-color: var(--border-strong);
}
</style>
