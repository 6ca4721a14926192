<script setup lang="ts">
import { NInput } from 'naive-ui'
import { computed } from 'vue'
import type { ImportedTask } from '../../engine/api'
import CodeBlock from '../components/CodeBlock.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { plural } from '../format'
import type { Adjustment } from './adjustments'
import ImportedEnd from './ImportedEnd.vue'

const props = defineProps<{ imported: ImportedTask; nameTaken: boolean }>()
const adjustment = defineModel<Adjustment>({ required: true })

const MOST_RULES = 8
const MODES = { both: 'Loads, then follows', load: 'Loads once', follow: 'Follows only' }
const CODE = { code: 'JavaScript', where: 'SQL filter', querySql: 'SQL query' }

const task = computed(() => props.imported.task)
const risks = computed(() => {
  const { handOver, nameTaken } = props.imported
  return handOver && nameTaken ? ["It replaces your task of this name, and that task's checkpoint."] : []
})
const renamed = computed(() => props.imported.nameTaken && adjustment.value.name !== task.value.name)
</script>

<template>
  <section class="card" :aria-label="`Task ${task.name}`">
    <div class="card-head">
      <h2 class="truncate">{{ task.name }}</h2>
      <ToneBadge v-if="imported.handOver" tone="ok">Hand-over: continues without a reload</ToneBadge>
      <span class="grow" />
      <span class="muted nowrap"
        >{{ MODES[task.mode ?? 'both']
        }}<template v-if="task.schedules?.length"> · {{ plural(task.schedules.length, 'schedule') }}</template></span
      >
    </div>
    <div class="card-body stack">
      <template v-if="imported.code.length">
        <NoticeBox tone="warn" title="This task runs the SQL or code below. Read it before you import." />
        <figure v-for="(code, at) in imported.code" :key="at">
          <figcaption class="small muted">{{ CODE[code.kind] }} for {{ code.table }}</figcaption>
          <CodeBlock :text="code.text" :label="`the ${CODE[code.kind]} for ${code.table}`" :max-height="240" />
        </figure>
      </template>
      <NoticeBox v-for="risk in risks" :key="risk" tone="warn" :title="risk" />
      <div>
        <h3 class="small muted">What it copies</h3>
        <ul class="plain-list row wrap rules">
          <li v-for="(rule, at) in task.tables.slice(0, MOST_RULES)" :key="at" class="mono break">
            {{ rule.from ?? 'a query' }}{{ rule.to ? ` → ${rule.to}` : '' }}
          </li>
          <li v-if="task.tables.length > MOST_RULES" class="small">and {{ task.tables.length - MOST_RULES }} more</li>
        </ul>
      </div>
      <div class="form-grid">
        <ImportedEnd v-for="(match, at) in imported.matches" :key="at" v-model="adjustment.ends[at]!" :match="match" />
        <FormField
          v-if="!imported.handOver"
          label="Name"
          :error="nameTaken ? 'You have a task of this name already.' : undefined"
          :hint="renamed ? `You have a task called ${task.name} already.` : undefined"
        >
          <NInput v-model:value="adjustment.name" placeholder="" />
        </FormField>
      </div>
    </div>
  </section>
</template>

<style scoped>
h3,
figcaption {
  margin-bottom: 4px;
  font-size: 12px;
  font-weight: 520;
}
.rules {
  gap: 6px;
}
.rules li {
  padding: 2px 8px;
  border-radius: 5px;
  background: var(--sunken);
}
</style>
