<script setup lang="ts">
import { onMounted, onUpdated, useId, useTemplateRef } from 'vue'

const props = defineProps<{ label: string; hint?: string; error?: string }>()
const id = useId()
const wrapper = useTemplateRef('wrapper')

/** Naive UI draws placeholders and suffixes as text inside the label, which would become part of the field's name. */
function describeControl(): void {
  const control = wrapper.value?.control
  control?.setAttribute('aria-labelledby', `${id}-name`)
  control?.setAttribute('aria-describedby', props.error || props.hint ? `${id}-note` : '')
  control?.setAttribute('aria-invalid', String(Boolean(props.error)))
}

onMounted(describeControl)
onUpdated(describeControl)
</script>

<template>
  <div class="form-field">
    <label ref="wrapper">
      <span :id="`${id}-name`" class="name">{{ label }}</span>
      <slot />
    </label>
    <p v-if="error" :id="`${id}-note`" role="alert" class="small toned tone-danger">{{ error }}</p>
    <p v-else-if="hint" :id="`${id}-note`" class="small muted">{{ hint }}</p>
  </div>
</template>

<style scoped>
.form-field,
label {
  display: flex;
  flex-direction: column;
  gap: 4px;
  min-width: 0;
}
.name {
  color: var(--text-2);
  font-size: 12px;
  font-weight: 520;
}
</style>
