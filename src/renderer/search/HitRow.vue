<script setup lang="ts">
import { ScanSearch } from '@lucide/vue'
import { computed } from 'vue'
import type { SearchHit } from '../../engine/api'
import IconButton from '../components/IconButton.vue'

const props = defineProps<{ hit: SearchHit }>()
defineEmits<{ open: [] }>()

const others = computed(() =>
  props.hit.fields.filter(({ name }) => !props.hit.matches.some(({ path }) => path === name)),
)
</script>

<template>
  <li class="hit">
    <button type="button" class="link-button mono truncate id" :title="hit.id" tabindex="-1" @click="$emit('open')">
      {{ hit.id }}
    </button>
    <div class="break">
      <p v-for="{ path, passages } in hit.matches" :key="path">
        <span class="small muted name">{{ path }}</span>
        <template v-for="(passage, n) in passages" :key="n">
          <span v-if="n > 0" class="muted"> … </span>
          <component :is="matched ? 'mark' : 'span'" v-for="({ text, matched }, at) in passage" :key="at">{{
            text
          }}</component>
        </template>
      </p>
      <p class="others" :class="{ small: hit.matches.length }">
        <span v-for="{ name, value } in others" :key="name"
          ><span class="small muted name">{{ name }}</span
          >{{ value }}</span
        >
        <span v-if="hit.moreFields" class="small muted">and {{ hit.moreFields }} more</span>
      </p>
    </div>
    <IconButton :icon="ScanSearch" :label="`Open ${hit.id} beside its row`" @click="$emit('open')" />
  </li>
</template>

<style scoped>
.hit {
  display: grid;
  grid-template-columns: 96px minmax(0, 1fr) auto;
  align-items: start;
  gap: 12px;
  padding: 6px 12px 6px 16px;
}
.hit > :is(div, .id) {
  padding: 4px 0;
  line-height: 20px;
}
.id {
  font-family: var(--font-mono);
  font-size: 12px;
  text-align: left;
}
.name {
  margin-right: 6px;
}
.others {
  display: flex;
  flex-wrap: wrap;
  column-gap: 16px;
  color: var(--text-2);
}
mark {
  padding: 1px 2px;
  border-radius: 3px;
  background: var(--warn-soft);
  color: var(--warn);
  font-weight: 600;
}
</style>
