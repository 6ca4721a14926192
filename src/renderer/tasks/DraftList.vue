<script setup lang="ts">
import { FilePen, Trash2 } from '@lucide/vue'
import { RouterLink } from 'vue-router'
import type { Draft } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import { taskRoute } from '../app/routes'
import IconButton from '../components/IconButton.vue'
import { engine } from '../engine-client/client'
import { formatAgo } from '../format'
import { useApp } from '../stores/app'
import { useKeptList } from '../stores/kept-list'

const app = useApp()
const attempt = useAttempt()
const { all: drafts, refresh } = useKeptList(() => engine.listDrafts())

const titleOf = ({ editing, task }: Draft): string => (editing ? `Changes to ${editing}` : task.name || 'Unnamed task')
const routeOf = ({ editing, id }: Draft) => ({
  path: editing ? taskRoute(editing, 'edit') : '/tasks/new',
  query: { draft: id },
})
const discard = ({ id }: Draft) => attempt(() => engine.deleteDraft(id).then(refresh))
</script>

<template>
  <section v-if="drafts.length" class="card" aria-label="Drafts">
    <div class="card-head"><h2>Drafts</h2></div>
    <ul class="plain-list divided">
      <li v-for="draft in drafts" :key="draft.id" class="row">
        <FilePen :size="15" class="muted" />
        <RouterLink :to="routeOf(draft)" class="link-button truncate">{{ titleOf(draft) }}</RouterLink>
        <span class="grow small muted">Saved {{ formatAgo(draft.savedAt, app.now) }}</span>
        <IconButton :icon="Trash2" :label="`Discard ${titleOf(draft)}`" @click="discard(draft)" />
      </li>
    </ul>
  </section>
</template>

<style scoped>
li {
  gap: 12px;
  padding: 7px 16px;
}
a {
  text-decoration: none;
}
</style>
