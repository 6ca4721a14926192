<script setup lang="ts">
import { Check } from '@lucide/vue'
import type { WizardStep } from '../../engine/api'

/** Steps after the one at `reach` cannot be entered yet. */
defineProps<{ steps: readonly { id: WizardStep; label: string }[]; at: number; reach: number }>()
defineEmits<{ go: [step: WizardStep] }>()
</script>

<template>
  <nav aria-label="Steps">
    <ol class="plain-list row">
      <li v-for="({ id, label }, n) in steps" :key="id" class="row" :class="{ done: n < at }">
        <button
          type="button"
          class="row"
          :aria-current="n === at ? 'step' : undefined"
          :disabled="n > reach"
          @click="$emit('go', id)"
        >
          <span class="mark num" aria-hidden="true">
            <Check v-if="n < at" :size="12" :stroke-width="3" />
            <template v-else>{{ n + 1 }}</template>
          </span>
          {{ label }}
        </button>
      </li>
    </ol>
  </nav>
</template>

<style scoped>
ol,
li {
  gap: 0;
}
li + li::before {
  width: clamp(4px, 1.4vw, 24px);
  border-top: 1px solid var(--border-strong);
  content: '';
}
button {
  gap: 7px;
  height: 30px;
  padding: 0 9px 0 6px;
  border: 0;
  border-radius: 15px;
  background: none;
  color: var(--text-2);
  font: inherit;
  font-weight: 520;
  white-space: nowrap;
}
button:enabled:hover {
  background: var(--hover);
  cursor: pointer;
}
button:disabled {
  color: var(--text-3);
  font-weight: 400;
}
.mark {
  display: grid;
  place-items: center;
  width: 20px;
  height: 20px;
  border: 1px solid var(--border-strong);
  border-radius: 50%;
  font-size: 11px;
  line-height: 1;
}
.done .mark {
  border-color: transparent;
  background: var(--accent-soft);
  color: var(--accent);
}
button[aria-current] {
  color: var(--text);
  font-weight: 600;
}
[aria-current] .mark {
  border-color: transparent;
  background: var(--accent);
  color: var(--on-accent);
}
</style>
