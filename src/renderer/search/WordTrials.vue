<script setup lang="ts">
import type { WordTrial } from '../../engine/api'
import ToneBadge from '../components/ToneBadge.vue'
import TokenList from '../components/TokenList.vue'
import { plural } from '../format'

defineProps<{ words: WordTrial[] }>()
</script>

<template>
  <div class="divided">
    <div v-for="({ word, field, documents, fields }, at) in words" :key="at">
      <h3 class="break">
        “{{ word }}”<template v-if="field"> in {{ field }}</template>
        {{ documents ? `finds ${plural(documents, 'document')} by itself` : 'finds nothing' }}
      </h3>
      <table v-if="fields.length" class="data-table" :aria-label="`How ${word} is analyzed`">
        <thead>
          <tr>
            <th class="field">Field</th>
            <th class="tokens">Looked up as</th>
            <th>A value of the field, and how it is indexed</th>
          </tr>
        </thead>
        <tbody v-for="one in fields" :key="one.path">
          <tr>
            <th scope="row" class="break">
              <code>{{ one.path }}</code>
              <p class="small muted">
                {{ one.type }}<template v-if="one.analyzer">, {{ one.analyzer }} analyzer</template>
              </p>
            </th>
            <td>
              <ToneBadge v-if="!one.searchable" tone="warn">Cannot be searched</ToneBadge>
              <TokenList v-else-if="one.tokens?.length" :tokens="one.tokens" label="Tokens of the word" />
              <span v-else class="muted">{{ one.tokens ? 'Nothing' : '–' }}</span>
            </td>
            <td class="break">
              <template v-if="one.sample">
                <p>
                  {{ one.sample.text }} <span class="small muted">in document {{ one.sample.id }}</span>
                </p>
                <TokenList v-if="one.sample.tokens" :tokens="one.sample.tokens" label="Tokens of the value" />
              </template>
              <span v-else class="muted">–</span>
            </td>
          </tr>
          <tr v-if="one.note" class="note">
            <td colspan="3" class="break">{{ one.note }}</td>
          </tr>
        </tbody>
      </table>
    </div>
    <p v-if="words.every(({ documents }) => documents)" class="card-body muted">
      No document meets all parts of the query at once.
    </p>
  </div>
</template>

<style scoped>
h3 {
  padding: 12px 16px;
  font-size: 13px;
}
h3:has(+ table) {
  padding-bottom: 0;
}
table {
  table-layout: fixed;
}
.field,
.tokens {
  width: 24%;
}
tbody :is(th, td) {
  vertical-align: top;
}
td p + ul {
  margin-top: 4px;
}
.data-table > tbody > .note {
  border-top: 0;
  color: var(--text-2);
}
.note td {
  padding-top: 0;
  padding-bottom: 12px;
}
</style>
