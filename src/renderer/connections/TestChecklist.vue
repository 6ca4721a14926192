<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed } from 'vue'
import type { ConnectionTest, Hop } from '../../engine/api'
import CodeBlock from '../components/CodeBlock.vue'
import FindingList from '../components/FindingList.vue'
import ToneBadge from '../components/ToneBadge.vue'

const props = defineProps<{ test: ConnectionTest }>()
defineEmits<{ trust: [hop: Hop] }>()

const HOPS: Record<Hop['id'], string> = {
  name: 'the host name',
  tunnel: 'the tunnel',
  port: 'the port',
  tls: 'TLS',
  login: 'the login',
  rights: 'the rights',
}
const failed = computed(() => props.test.hops.find(({ level }) => level === 'error'))
</script>

<template>
  <section class="checklist" aria-label="Test result">
    <div class="row" role="status">
      <ToneBadge :tone="test.ok ? 'ok' : 'danger'">{{
        test.ok ? 'Connected' : failed ? `Failed at ${HOPS[failed.id]}` : 'Failed'
      }}</ToneBadge>
      <span v-if="test.server" class="muted">{{ test.server.product }} {{ test.server.version }}</span>
    </div>
    <FindingList v-slot="{ finding }" :findings="test.hops" hide-subject compact>
      <template v-if="finding.fingerprint">
        <CodeBlock :text="finding.fingerprint" label="the fingerprint" />
        <div>
          <NButton size="small" @click="$emit('trust', finding)">{{
            finding.id === 'tunnel' ? 'It matches: trust this host key' : 'It matches: pin this certificate'
          }}</NButton>
        </div>
      </template>
    </FindingList>
  </section>
</template>

<style scoped>
.checklist {
  padding: 12px 14px 9px;
  border: 1px solid var(--border);
  border-radius: var(--radius);
}
[role='status'] {
  margin-bottom: 8px;
}
</style>
