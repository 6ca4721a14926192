<script setup lang="ts">
import type { RebuildPreview } from '../../engine/api'

defineProps<{ preview: RebuildPreview }>()

const ABSENT = { field: 'Not mapped', mapping: 'Not set', setting: 'Not set' }
</script>

<template>
  <div class="changes">
    <p>
      The new index takes over the mapping, the analysis, the shards and the other settings of
      <code>{{ preview.names.live }}</code>{{
        preview.differences.length ? ', except for these:' : '. Nothing will differ.'
      }}
    </p>
    <div v-if="preview.differences.length" class="card differences" tabindex="0">
      <table class="data-table" aria-label="What will differ">
        <thead>
          <tr>
            <th>Field or setting</th>
            <th>Now</th>
            <th>After the rebuild</th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="{ kind, name, from, to } in preview.differences" :key="kind + name">
            <th scope="row" class="mono break">{{ name }}</th>
            <td class="break" :class="{ muted: !from }">{{ from ?? ABSENT[kind] }}</td>
            <td class="break" :class="{ muted: !to }">{{ to ?? ABSENT[kind] }}</td>
          </tr>
        </tbody>
      </table>
    </div>
    <p v-if="preview.aliases.length" class="break">
      The swap moves {{ preview.aliases.length > 1 ? 'these aliases' : 'this alias' }}, with any filter and routing:
      <code>{{ preview.aliases.join(', ') }}</code>
    </p>
    <p v-if="preview.discards">
      The rebuild starts again, and <code>{{ preview.discards }}</code> is deleted. Readers do not see that index.
    </p>
    <p v-if="preview.rollbackLimit" class="toned tone-warn break">{{ preview.rollbackLimit }}</p>
  </div>
</template>

<style scoped>
.changes {
  display: grid;
  gap: 8px;
}
.differences {
  max-height: 220px;
  overflow: auto;
}
</style>
