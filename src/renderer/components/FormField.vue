<script setup lang="ts">
defineProps<{ label: string; hint?: string; error?: string }>()
</script>

<template>
  <div class="form-field">
    <label>
      <span class="name">{{ label }}</span>
      <slot />
    </label>
    <p v-if="error" role="alert" class="small toned tone-danger">{{ error }}</p>
    <p v-else-if="hint" class="small muted">{{ hint }}</p>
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
