<script setup lang="ts">
import { computed, ref } from 'vue'
import PagerBar from '../components/PagerBar.vue'
import { formatTime } from '../format'
import VerdictMark from './VerdictMark.vue'
import { useVerifications } from './verifications'

defineProps<{ shown: string }>()

const PAGE = 10
const verifications = useVerifications()
const offset = ref(0)
const page = computed(() =>
  (verifications.all ?? []).slice(offset.value, offset.value + PAGE).map((one) => ({ ...one, ...one.summary })),
)

function choose(id: string, event: Event): void {
  verifications.chosen = id
  ;(event.target as Element).closest('.page-body')?.scrollTo({ top: 0 })
}
</script>

<template>
  <section class="card history" aria-label="History">
    <div class="card-head"><h2>History</h2></div>
    <ul class="plain-list divided">
      <li v-for="entry in page" :key="entry.id">
        <button type="button" class="row" :aria-current="entry.id === shown" @click="choose(entry.id, $event)">
          <VerdictMark :tone="entry.tone" :size="15" />
          <span class="headline">{{ entry.headline }}</span>
          <span class="grow muted truncate" :title="entry.coverage">{{ entry.coverage }}</span>
          <span class="muted num when">{{ formatTime(entry.startedAt) }}</span>
        </button>
      </li>
    </ul>
    <PagerBar v-model="offset" :total="verifications.all?.length ?? 0" :size="PAGE" />
  </section>
</template>

<style scoped>
.history {
  overflow: hidden;
}
li button {
  gap: 10px;
  width: 100%;
  padding: 7px 16px;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
  outline-offset: -2px;
}
li button:hover {
  background: var(--bg);
}
li [aria-current='true'] {
  box-shadow: inset 3px 0 var(--accent);
  font-weight: 540;
}
.headline {
  flex: none;
  min-width: 270px;
}
.when {
  flex: none;
  width: 170px;
  text-align: right;
}
</style>
