<script setup lang="ts" generic="Item extends Finding">
import { CircleCheck, CircleDashed, CircleX, Info, TriangleAlert } from '@lucide/vue'
import type { Finding } from '../../engine/api'
import CodeBlock from './CodeBlock.vue'

defineProps<{ findings: Item[]; hideSubject?: boolean; compact?: boolean }>()

const LEVELS = {
  pass: { icon: CircleCheck, tone: 'ok', word: 'Passed' },
  info: { icon: Info, tone: 'accent', word: 'Note' },
  warning: { icon: TriangleAlert, tone: 'warn', word: 'Warning' },
  error: { icon: CircleX, tone: 'danger', word: 'Failed' },
  skipped: { icon: CircleDashed, tone: 'neutral', word: 'Skipped' },
}
const isQuiet = ({ level }: Finding): boolean => level === 'pass' || level === 'skipped'
</script>

<template>
  <ul class="plain-list" :class="compact ? 'compact' : 'divided'">
    <li
      v-for="(finding, at) in findings"
      :key="at"
      class="finding"
      :class="`tone-${LEVELS[finding.level].tone}`"
      :data-level="finding.level"
    >
      <component :is="LEVELS[finding.level].icon" :size="16" class="toned mark" />
      <div class="grow body break">
        <div class="heading">
          <span class="sr-only">{{ LEVELS[finding.level].word }}:</span>
          <span :class="{ title: !isQuiet(finding), muted: finding.level === 'skipped' }">{{ finding.title }}</span>
          <span class="grow muted"
            ><template v-if="isQuiet(finding)">{{ finding.found }}</template></span
          >
          <span v-if="!hideSubject" class="muted mono subject truncate" :title="finding.subject">{{
            finding.subject
          }}</span>
        </div>
        <template v-if="!isQuiet(finding)">
          <dl v-if="finding.found || finding.needed">
            <template v-if="finding.found"
              ><dt>Found</dt>
              <dd>{{ finding.found }}</dd></template
            >
            <template v-if="finding.needed"
              ><dt>Needed</dt>
              <dd>{{ finding.needed }}</dd></template
            >
          </dl>
          <p v-if="finding.remedy" class="remedy">{{ finding.remedy }}</p>
          <CodeBlock v-if="finding.fix" :text="finding.fix" label="the fix" />
        </template>
        <slot :finding="finding" />
      </div>
    </li>
  </ul>
</template>

<style scoped>
.finding {
  position: relative;
  display: flex;
  gap: 10px;
  padding: 8px 0;
}
.compact .finding {
  padding: 3px 0;
}
.compact .heading > :nth-child(2) {
  min-width: 78px;
}
.mark {
  margin-top: 2px;
}
.body {
  display: flex;
  flex-direction: column;
  gap: 5px;
}
.heading {
  display: flex;
  flex-wrap: wrap;
  align-items: baseline;
  gap: 0 10px;
}
.heading > .grow {
  flex-basis: auto;
}
.title {
  font-weight: 560;
}
.subject {
  max-width: 40%;
}
dl {
  display: grid;
  grid-template-columns: auto 1fr;
  gap: 1px 12px;
}
dt {
  color: var(--text-3);
  white-space: nowrap;
}
.remedy {
  color: var(--text-2);
}
</style>
