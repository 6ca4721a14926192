<script setup lang="ts">
import { Database, Lock, Search, Table2, Waypoints } from '@lucide/vue'
import { computed } from 'vue'
import type { Connection } from '../../engine/api'
import ToneBadge from '../components/ToneBadge.vue'
import { addressOf, isEncrypted, isUnverified, presetOf } from './presets'

const props = defineProps<{ connection: Connection }>()
const ICONS = { mysql: Database, tidb: Database, elasticsearch: Search, hbase: Table2, phoenix: Table2 }
const spec = computed(() => props.connection.spec)
</script>

<template>
  <span class="row grow summary">
    <span class="emblem" :class="connection.production ? 'tone-production' : 'tone-neutral'"
      ><component :is="ICONS[spec.kind]" :size="16"
    /></span>
    <span class="grow">
      <span class="row">
        <strong class="truncate">{{ connection.name }}</strong>
        <ToneBadge v-if="connection.production" tone="production">Production</ToneBadge>
      </span>
      <span class="row small muted">
        <span class="truncate"
          >{{ presetOf(connection).label }} · {{ spec.user ? `${spec.user} at ` : '' }}{{ addressOf(spec) }}</span
        >
        <span v-if="isEncrypted(spec)" class="row trait" :class="{ 'toned tone-warn': isUnverified(spec) }"
          ><Lock :size="11" />{{ isUnverified(spec) ? 'TLS, not verified' : 'TLS' }}</span
        >
        <span v-if="spec.ssh" class="row trait"><Waypoints :size="11" />SSH</span>
      </span>
    </span>
  </span>
</template>

<style scoped>
.summary {
  gap: 12px;
}
.trait {
  flex: none;
  gap: 3px;
}
</style>
