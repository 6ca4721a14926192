<script setup lang="ts">
import { Clock, Feather } from '@lucide/vue'
import { computed } from 'vue'
import { LEAN_GIVES_UP } from '../mapping/vocabulary'
import { useWizard } from './context'

const { task, base, set } = useWizard()
const lean = computed(() => task.value.settings?.lean === true)
</script>

<template>
  <div class="small muted defaults">
    <p class="row">
      <Feather :size="13" :class="{ 'toned tone-warn': lean }" />
      <span class="grow">
        {{ lean ? 'The leaner mapping' : 'A leaner mapping' }} loads faster, but gives up {{ LEAN_GIVES_UP }}.
        <template v-if="base">An index that exists keeps its mapping until it is rebuilt.</template>
      </span>
      <button type="button" class="link-button nowrap" @click="set(['settings', 'lean'], !lean || undefined)">
        {{ lean ? 'Use the full mapping' : 'Use the leaner mapping' }}
      </button>
    </p>
    <p v-if="task.timeZone && !base" class="row">
      <Clock :size="13" />
      <span class="grow">
        DATETIME values are taken to be in the time zone <strong>{{ task.timeZone }}</strong>. You can choose another in
        the review.
      </span>
      <button v-if="task.timeZone !== 'UTC'" type="button" class="link-button nowrap" @click="set(['timeZone'], 'UTC')">
        They are in UTC
      </button>
    </p>
  </div>
</template>

<style scoped>
.defaults {
  display: grid;
  flex: none;
  gap: 3px;
  padding: 0 2px;
}
svg {
  flex: none;
}
</style>
