<script setup lang="ts">
import { computed } from 'vue'
import { prettyJson } from '../../common/pretty-json'
import type { RowInspection } from '../../engine/api'
import CodeBlock from '../components/CodeBlock.vue'
import NoticeBox from '../components/NoticeBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { plural } from '../format'
import type { Tone } from '../theme/tokens'
import FieldDifferences from './FieldDifferences.vue'

const props = defineProps<{ inspection: RowInspection }>()
const SIDES = [
  { key: 'expected', title: 'Expected document' },
  { key: 'stored', title: 'Stored document' },
] as const

function verdictOf({ id, expected, stored, fields }: RowInspection['documents'][number]): {
  tone: Tone
  title: string
} {
  const { untraced } = props.inspection
  if (untraced) return { tone: 'neutral', title: `The row of document ${id} is not known. ${untraced}` }
  if (props.inspection.problem && stored !== undefined)
    return { tone: 'warn', title: `Document ${id} is the last good one of this row.` }
  if (expected === undefined && stored === undefined)
    return { tone: 'neutral', title: `Neither side has document ${id}.` }
  if (stored === undefined) return { tone: 'danger', title: `Document ${id} is missing from the target.` }
  if (expected === undefined) return { tone: 'danger', title: `No row gives document ${id}, yet the target holds it.` }
  if (fields.length > 0) return { tone: 'warn', title: `Document ${id} differs in ${plural(fields.length, 'field')}.` }
  return { tone: 'ok', title: `Document ${id} agrees with its row.` }
}

const documents = computed(() =>
  props.inspection.documents.map((document) => ({ ...document, verdict: verdictOf(document) })),
)
</script>

<template>
  <NoticeBox
    v-if="inspection.standby"
    :title="`This is the standby ${inspection.standby}, which readers do not see.`"
  />
  <ProblemNote v-if="inspection.problem" :problem="inspection.problem" />
  <template v-for="document in documents" :key="document.id">
    <NoticeBox v-bind="document.verdict" role="status" />
    <FieldDifferences v-if="document.fields.length" class="aligned" :fields="document.fields" />
  </template>
  <div class="sides">
    <section class="stack" aria-label="Source row">
      <h3>Source row</h3>
      <div v-if="inspection.rows.length" class="rows" tabindex="0" role="group" aria-label="Cells">
        <dl v-for="(row, at) in inspection.rows" :key="at" class="mono">
          <template v-if="inspection.rows.length > 1"
            ><dt class="muted">from</dt>
            <dd>
              <strong>{{ row.table }}</strong>
            </dd></template
          >
          <template v-for="cell in row.cells" :key="cell.column">
            <dt class="muted break">{{ cell.column }}</dt>
            <dd class="break">
              <em v-if="cell.value === null" class="muted">NULL</em><template v-else>{{ cell.value }}</template>
            </dd>
          </template>
        </dl>
      </div>
      <p v-else-if="inspection.untraced" class="muted">Not known.</p>
      <p v-else class="muted">No row has this key, or the task's filter leaves it out.</p>
    </section>
    <section v-for="side in SIDES" :key="side.key" class="stack" :aria-label="side.title">
      <h3>{{ side.title }}</h3>
      <template v-for="document in documents" :key="document.id">
        <CodeBlock
          v-if="document[side.key] !== undefined"
          :text="prettyJson(document[side.key]!)"
          :label="`the ${side.key} document`"
          :max-height="400"
        />
        <p v-else class="muted">{{ inspection.untraced ? 'Not known.' : 'None.' }}</p>
      </template>
      <p v-if="!documents.length" class="muted">None.</p>
    </section>
  </div>
</template>

<style scoped>
.aligned.fields,
.sides {
  display: grid;
  grid-template-columns: repeat(3, minmax(0, 1fr));
  gap: 12px;
}
.sides .stack {
  gap: 6px;
}
h3 {
  font-size: 12.5px;
}
.rows {
  max-height: 400px;
  overflow: auto;
  border: 1px solid var(--border);
  border-radius: 6px;
  background: var(--sunken);
}
.rows dl {
  display: grid;
  grid-template-columns: fit-content(45%) minmax(0, 1fr);
  gap: 0 12px;
  padding: 8px 12px;
  line-height: 1.6;
}
.rows dl + dl {
  border-top: 1px solid var(--border);
}
</style>
