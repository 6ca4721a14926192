<script setup lang="ts">
import { X } from '@lucide/vue'
import { ref, watch } from 'vue'
import IconButton from '../../components/IconButton.vue'
import SuggestInput from './SuggestInput.vue'

export interface PairSide {
  label: string
  suggestions?: readonly string[]
}

/** Edits a record of texts. A pair counts once both its halves are filled in; an empty record is undefined. */
defineProps<{ label: string; left: PairSide; right: PairSide; sign: string; error?: string }>()
const model = defineModel<Record<string, string> | undefined>({ required: true })

type Pair = [string | undefined, string | undefined]
const pairs = ref<Pair[]>([])
const complete = (): [string, string][] =>
  pairs.value.filter((pair): pair is [string, string] => !!pair[0] && !!pair[1])

watch(
  model,
  (record = {}) => {
    const shown = JSON.stringify(Object.fromEntries(complete()))
    if (shown !== JSON.stringify(record)) pairs.value = Object.entries(record)
    if (pairs.value.length === 0) pairs.value = [[undefined, undefined]]
  },
  { immediate: true },
)

function change(at: number, pair?: Pair): void {
  pairs.value.splice(at, 1, ...(pair ? [pair] : []))
  model.value = complete().length ? Object.fromEntries(complete()) : undefined
}
</script>

<template>
  <div class="pair-list" role="group" :aria-label="label">
    <div class="row top">
      <span class="title grow truncate">{{ label }}</span>
      <button type="button" class="link-button small" @click="pairs.push([undefined, undefined])">
        Add<span class="sr-only"> to {{ label }}</span>
      </button>
    </div>
    <div v-for="([key, value], at) in pairs" :key="at" class="row pair">
      <SuggestInput
        class="grow"
        :model-value="key"
        :label="left.label"
        :placeholder="left.label"
        :suggestions="left.suggestions ?? []"
        @update:model-value="change(at, [$event, value])"
      />
      <span class="muted" aria-hidden="true">{{ sign }}</span>
      <SuggestInput
        class="grow"
        :model-value="value"
        :label="right.label"
        :placeholder="right.label"
        :suggestions="right.suggestions ?? []"
        @update:model-value="change(at, [key, $event])"
      />
      <IconButton v-if="pairs.length > 1" :icon="X" label="Remove this pair" @click="change(at)" />
    </div>
    <p v-if="error" role="alert" class="small toned tone-danger">{{ error }}</p>
  </div>
</template>

<style scoped>
.pair-list {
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
.top {
  height: 18px;
}
.pair {
  gap: 6px;
}
</style>
