<script setup lang="ts">
import { X } from '@lucide/vue'
import { computed, ref, useId } from 'vue'
import { orUnset } from '../paths'

/** An ordered list of names, picked from suggestions or typed. An empty list is undefined. */
const props = defineProps<{
  label: string
  suggestions?: readonly string[]
  placeholder?: string
  hint?: string
  error?: string
}>()
const model = defineModel<string[] | undefined>({ required: true })

const id = useId()
const typed = ref('')
const names = computed(() => model.value ?? [])
const offered = computed(() => props.suggestions?.filter((name) => !names.value.includes(name)))

function add(): void {
  const name = typed.value.trim()
  if (name && !names.value.includes(name)) model.value = [...names.value, name]
  typed.value = ''
}

const remove = (at: number): void => void (model.value = orUnset(names.value.toSpliced(at, 1)))
</script>

<template>
  <div class="name-list">
    <label :for="id" class="title">{{ label }}</label>
    <div class="box" :class="{ faulty: error }">
      <span v-for="(name, at) in names" :key="name" class="chip mono">
        <span class="truncate">{{ name }}</span>
        <button type="button" :aria-label="`Remove ${name}`" @click="remove(at)"><X :size="12" /></button>
      </span>
      <input
        :id="id"
        v-model="typed"
        :list="`${id}-list`"
        :placeholder="names.length ? '' : placeholder"
        spellcheck="false"
        autocomplete="off"
        @change="add"
        @keydown.enter.prevent="add"
        @keydown.backspace="!typed && names.length && remove(names.length - 1)"
      />
      <datalist :id="`${id}-list`"><option v-for="name in offered" :key="name" :value="name" /></datalist>
    </div>
    <p v-if="error" role="alert" class="small toned tone-danger">{{ error }}</p>
    <p v-else-if="hint" class="small muted">{{ hint }}</p>
  </div>
</template>

<style scoped>
.name-list {
  display: flex;
  flex-direction: column;
  gap: 4px;
  min-width: 0;
}
.title {
  color: var(--text-2);
  font-size: 12px;
  font-weight: 520;
}
.box {
  display: flex;
  flex-wrap: wrap;
  gap: 3px;
  max-height: 120px;
  padding: 3px;
  overflow: auto;
  border: 1px solid var(--border-strong);
  border-radius: 6px;
  background: var(--surface);
}
.box:focus-within {
  border-color: var(--accent);
}
.box.faulty {
  border-color: var(--danger);
}
.chip {
  display: flex;
  align-items: center;
  max-width: 100%;
  padding-left: 8px;
  border-radius: 4px;
  background: var(--hover);
}
button {
  display: grid;
  flex: none;
  place-items: center;
  width: 24px;
  height: 24px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--text-3);
  cursor: pointer;
}
input {
  flex: 1;
  width: 60px;
  height: 24px;
  padding: 0 8px;
  border: 0;
  outline: none;
  background: none;
  color: inherit;
  font: inherit;
}
input::placeholder {
  color: var(--text-3);
}
</style>
