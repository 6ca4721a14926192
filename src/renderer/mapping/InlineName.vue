<script setup lang="ts">
import { ref } from 'vue'

/** A name that is edited where it stands. It shows what is typed, even while that is empty. */
const props = defineProps<{
  name: string
  label: string
  /** Reports only the finished name, where half of one could mean something else. */
  lazy?: boolean
}>()
const emit = defineEmits<{ rename: [name: string] }>()
const typed = ref<string>()

function type(event: Event): void {
  typed.value = (event.target as HTMLInputElement).value
  if (!props.lazy || event.type === 'change') emit('rename', typed.value.trim())
}
</script>

<template>
  <input
    class="inline-name mono"
    :value="typed ?? name"
    :placeholder="name"
    :style="{ width: `calc(${name.length}ch + 13px)` }"
    :aria-label="label"
    spellcheck="false"
    autocomplete="off"
    @input="type"
    @change="lazy && type($event)"
    @blur="typed = undefined"
  />
</template>

<style scoped>
.inline-name {
  flex: 1 1 auto;
  min-width: 56px;
  height: 24px;
  padding: 0 5px;
  border: 1px solid transparent;
  border-radius: 5px;
  background: none;
  color: inherit;
  font-weight: inherit;
  text-overflow: ellipsis;
}
.inline-name::placeholder {
  color: var(--text-3);
}
.inline-name:hover {
  border-color: var(--border-strong);
}
.inline-name:focus {
  border-color: var(--accent);
  outline: none;
  background: var(--surface);
}
</style>
