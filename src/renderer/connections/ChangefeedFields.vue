<script setup lang="ts">
import { ref, watch } from 'vue'
import FormField from '../components/FormField.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import TextInput from '../components/TextInput.vue'
import type { Draft } from './draft'

const feed = defineModel<Draft['changefeed']>({ required: true })
const sink = ref(feed.value.directory ? 'folder' : 'kafka')
const SINKS = [
  { value: 'kafka', label: 'Kafka' },
  { value: 'folder', label: 'Folder' },
]

watch(sink, () => (feed.value = { ...feed.value, brokers: undefined, topic: undefined, directory: undefined }))
</script>

<template>
  <p class="muted">TiDB is followed through a TiCDC changefeed in canal-json. A load alone needs none.</p>
  <SegmentedChoice v-model="sink" label="Sink" :options="SINKS" />
  <div class="form-grid">
    <template v-if="sink === 'kafka'">
      <FormField label="Brokers"
        ><TextInput v-model="feed.brokers" placeholder="kafka-1:9092, kafka-2:9092"
      /></FormField>
      <FormField label="Topic" :hint="feed.api && 'Optional, since Millrace creates the changefeed.'"
        ><TextInput v-model="feed.topic"
      /></FormField>
    </template>
    <FormField v-else class="wide" label="Sink folder" hint="As the engine's machine sees it."
      ><TextInput v-model="feed.directory"
    /></FormField>
    <FormField label="TiCDC API" hint="With it, Millrace creates the changefeed."
      ><TextInput v-model="feed.api" placeholder="http://ticdc.example.com:8300"
    /></FormField>
    <FormField label="TiCDC time zone" hint="Unset, rows with a TIMESTAMP are read again."
      ><TextInput v-model="feed.timeZone" placeholder="Such as UTC"
    /></FormField>
    <FormField class="wide" label="Sink URI" hint="Only where TiCDC sees the sink at another address."
      ><TextInput v-model="feed.sinkUri"
    /></FormField>
  </div>
</template>
