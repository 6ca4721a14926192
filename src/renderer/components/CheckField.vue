<script setup lang="ts">
import TickBox from './TickBox.vue'

// For forms that hold secrets. A click on Naive UI's checkbox leaves a listener on the window, which keeps the whole
// form in memory after it has closed.
const checked = defineModel<boolean | undefined>('checked', { required: true })
</script>

<template>
  <label class="row check-field"><TickBox :checked="checked ?? false" @toggle="checked = $event" /><slot /></label>
</template>

<style scoped>
.check-field {
  width: fit-content;
  cursor: pointer;
}
.check-field input {
  flex: none;
}
</style>
