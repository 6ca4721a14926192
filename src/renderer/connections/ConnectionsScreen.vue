<script setup lang="ts">
import { Database, Plus, Search } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { reactive, ref, shallowRef } from 'vue'
import type { Connection } from '../../engine/api'
import EmptyState from '../components/EmptyState.vue'
import PageHeader from '../components/PageHeader.vue'
import { useConnections } from '../stores/connections'
import ConnectionDialog from './ConnectionDialog.vue'
import ConnectionRow from './ConnectionRow.vue'
import type { Role } from './presets'

const ENDS = [
  {
    role: 'source',
    title: 'Sources',
    icon: Database,
    text: 'MySQL, MariaDB, RDS, PolarDB, TiDB, HBase or MapR-DB. Millrace only reads from them.',
  },
  {
    role: 'target',
    title: 'Targets',
    icon: Search,
    text: 'Elasticsearch, Elastic Cloud, OpenSearch, HBase or Phoenix.',
  },
] as const

const connections = useConnections()
const dialog = ref(false)
const editing = shallowRef<{ role: Role; connection?: Connection; copyOf?: string }>({ role: 'source' })
/** How often each was saved here. A row starts afresh then, since its last test says nothing of a new password. */
const saves = reactive<Record<string, number>>({})

function open(role: Role, connection?: Connection, copyOf?: string): void {
  editing.value = { role, connection, copyOf }
  dialog.value = true
}
</script>

<template>
  <div class="page">
    <PageHeader title="Connections" subtitle="The servers that your tasks read and write." />
    <div v-if="connections.loaded" class="page-body">
      <section v-for="end in ENDS" :key="end.role" class="card" :aria-label="end.title">
        <div class="card-head">
          <h2 class="grow">{{ end.title }}</h2>
          <NButton size="small" @click="open(end.role)"
            ><template #icon><Plus :size="14" /></template>New {{ end.role }}</NButton
          >
        </div>
        <ul v-if="connections.ofRole(end.role).length" class="plain-list divided">
          <ConnectionRow
            v-for="connection in connections.ofRole(end.role)"
            :key="`${connection.id} ${saves[connection.id]}`"
            :connection="connection"
            @edit="open(end.role, connection)"
            @duplicate="open(end.role, $event, connection.id)"
          />
        </ul>
        <EmptyState v-else :icon="end.icon" :title="`No ${end.role}s yet`" :text="end.text" />
      </section>
    </div>
    <ConnectionDialog v-model:show="dialog" v-bind="editing" @saved="saves[$event.id] = (saves[$event.id] ?? 0) + 1" />
  </div>
</template>
