<script setup lang="ts">
import { Activity, FileInput, LifeBuoy, Monitor, Moon, Plug, Plus, Search, Sun } from '@lucide/vue'
import { RouterLink, useRoute } from 'vue-router'
import IconButton from '../components/IconButton.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import { useApp } from '../stores/app'
import { useTasks } from '../stores/tasks'
import HealthMark from '../tasks/HealthMark.vue'
import { themeChoice } from '../theme/theme'
import { useCommands } from './commands'
import logo from './logo.svg'
import { taskRoute } from './routes'

defineEmits<{ search: [] }>()

const PLACES = [
  { to: '/tasks', label: 'Tasks', icon: Activity },
  { to: '/connections', label: 'Connections', icon: Plug },
  { to: '/tasks/new', label: 'New task', icon: Plus },
  { to: '/import', label: 'Import', icon: FileInput },
]
const THEMES = [
  { value: 'light', label: 'Light', icon: Sun },
  { value: 'system', label: 'As the system', icon: Monitor },
  { value: 'dark', label: 'Dark', icon: Moon },
] as const
const shortcut = navigator.userAgent.includes('Mac') ? '⌘K' : 'Ctrl K'

const app = useApp()
const tasks = useTasks()
const route = useRoute()
const { diagnostics } = useCommands()
</script>

<template>
  <aside class="sidebar" aria-label="Sidebar">
    <div class="row brand">
      <img :src="logo" alt="" width="24" height="24" />
      <strong class="words">Millrace</strong>
      <span class="words small muted">{{ app.info?.version }}</span>
    </div>
    <button type="button" class="row item search" title="Go to" @click="$emit('search')">
      <Search :size="15" /><span class="words grow">Go to</span><kbd class="words">{{ shortcut }}</kbd>
    </button>
    <nav aria-label="Main">
      <RouterLink
        v-for="place in PLACES"
        :key="place.to"
        :to="place.to"
        class="row item"
        :title="place.label"
        :class="{ current: route.path === place.to }"
      >
        <component :is="place.icon" :size="15" /><span class="words">{{ place.label }}</span>
      </RouterLink>
    </nav>
    <nav class="grow tasks" aria-label="Your tasks">
      <p v-if="tasks.all.length" class="words small muted caption">Your tasks</p>
      <RouterLink
        v-for="{ task, status, production } in tasks.all"
        :key="task.name"
        :to="taskRoute(task.name)"
        class="row item"
        :title="task.name"
        :class="{ current: route.params.name === task.name, production }"
      >
        <HealthMark :status="status" bare /><span class="words truncate">{{ task.name }}</span>
      </RouterLink>
    </nav>
    <div class="row foot">
      <SegmentedChoice v-model="themeChoice" class="themes" label="Theme" :options="THEMES" />
      <IconButton :icon="LifeBuoy" :label="diagnostics.label" @click="diagnostics.run()" />
    </div>
  </aside>
</template>

<style scoped>
.sidebar {
  display: flex;
  flex: none;
  flex-direction: column;
  gap: 10px;
  width: 204px;
  padding: 20px 10px 12px;
  border-right: 1px solid var(--border);
  background: var(--surface);
}
.brand {
  align-items: center;
  margin: 2px 6px 6px;
}
.brand strong {
  font-size: 15px;
  letter-spacing: -0.01em;
}
.item {
  position: relative;
  flex: none;
  gap: 10px;
  height: 30px;
  margin-bottom: 1px;
  padding: 0 10px;
  border-radius: 6px;
  color: var(--text-2);
  font-weight: 500;
  text-decoration: none;
  outline-offset: -2px;
}
.item:hover {
  background: var(--sunken);
  color: var(--text);
}
.item.current {
  background: var(--accent-soft);
  color: var(--accent);
}
.production::after {
  flex: none;
  width: 6px;
  height: 6px;
  margin-left: auto;
  border-radius: 50%;
  background: var(--production);
  content: '';
}
.search {
  padding: 0 9px;
  border: 1px solid var(--border);
  background: var(--bg);
  color: var(--text-3);
  font: inherit;
  text-align: left;
  cursor: pointer;
}
kbd {
  font: 11px var(--font-sans);
}
.tasks {
  min-height: 0;
  overflow: hidden auto;
}
.caption {
  padding: 8px 10px 4px;
}
.foot {
  justify-content: space-between;
  padding-left: 4px;
}
@media (width < 1080px) {
  .sidebar {
    width: 56px;
  }
  .words {
    position: absolute;
    width: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
  .production::after {
    display: none;
  }
  .foot,
  .themes {
    flex-direction: column;
  }
  .foot {
    padding-left: 0;
  }
}
</style>
