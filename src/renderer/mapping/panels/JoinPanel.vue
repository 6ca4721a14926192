<script setup lang="ts">
import { Braces, Brackets } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { Embed } from '../../../engine/api'
import ProblemNote from '../../components/ProblemNote.vue'
import { engine } from '../../engine-client/client'
import { useRequest } from '../../engine-client/request'
import { useMapping } from '../context'
import SuggestInput from '../inputs/SuggestInput.vue'
import { freeName } from '../paths'
import type { Block } from '../rows'
import PanelFrame from './PanelFrame.vue'

const props = defineProps<{ block: Block; tables: string[] }>()
const { task, opened, edit } = useMapping()

const described = useRequest(async () => {
  const { member, schema, rule, embed } = props.block
  if (!schema || (rule.querySql && !embed)) return []
  return engine.proposeEmbeds(task.value.sources[member.source]!, { database: schema.database, name: schema.name })
})
void described.run()

const embeds = computed(() => props.block.shape.embed ?? [])
const relation = ({ from, match, through }: Embed): string => JSON.stringify([from, match, through])
const offers = computed(() =>
  described.value?.filter((embed) => !embeds.value.some((taken) => relation(taken) === relation(embed))),
)
const other = ref<string>()

function join(embed: Embed): void {
  const taken = [...(props.block.schema?.columns ?? []).map(({ name }) => name), ...embeds.value.map(({ as }) => as)]
  edit(props.block, ['embed', embeds.value.length], { ...embed, as: freeName(embed.as, taken) })
}

function joinOther(): void {
  const key = `${props.block.key}.${embeds.value.length}`
  join({ as: short(other.value!) || 'joined', from: other.value!, match: {} })
  opened.value = { panel: 'embed', key }
}

const short = (from: string): string => from.split('.').at(-1)!

function explain({ from, match, many, through }: Embed): string {
  if (through) return `Rows of ${short(from)}, through ${short(through.from)}`
  return many ? `Rows of ${short(from)}, by ${Object.keys(match)}` : `One ${short(from)}, by ${Object.values(match)}`
}
</script>

<template>
  <PanelFrame title="Join a table" :subtitle="`into ${block.label}; changes to it reach every document that holds it`">
    <ProblemNote v-if="described.problem" :problem="described.problem" />
    <p v-else-if="!offers" class="muted" role="status">Reading foreign keys…</p>
    <p v-else-if="!offers.length" class="muted">No {{ embeds.length ? 'other ' : '' }}foreign key suggests a join.</p>
    <div v-else class="offers">
      <button v-for="offer in offers" :key="relation(offer)" type="button" class="row" @click="join(offer)">
        <component :is="offer.many || offer.through ? Brackets : Braces" :size="16" class="toned tone-ok" />
        <span class="grow">
          <strong class="mono truncate">{{ offer.as }}</strong>
          <span class="small muted truncate">{{ explain(offer) }}</span>
        </span>
      </button>
    </div>
    <form class="row" @submit.prevent="other && joinOther()">
      <SuggestInput
        v-model="other"
        class="grow"
        label="Another table"
        placeholder="Another table, as database.table"
        :suggestions="tables"
      />
      <NButton attr-type="submit" :disabled="!other">Join it</NButton>
    </form>
  </PanelFrame>
</template>

<style scoped>
.offers {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(270px, 1fr));
  gap: 8px;
}
.offers button {
  gap: 10px;
  padding: 6px 12px;
  border: 1px solid var(--border-strong);
  border-radius: 6px;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}
.offers button:hover {
  border-color: var(--ok);
  background: var(--ok-soft);
}
.offers .truncate {
  display: block;
}
</style>
