<script setup lang="ts">
import { KeyRound, Unplug } from '@lucide/vue'
import { ref } from 'vue'
import { RouterView, useRouter } from 'vue-router'
import EmptyState from '../components/EmptyState.vue'
import SecretsDialog from '../connections/SecretsDialog.vue'
import ConsentDialog from '../consent/ConsentDialog.vue'
import { link } from '../engine-client/client'
import DropTarget from '../sharing/DropTarget.vue'
import AppSidebar from './AppSidebar.vue'
import CommandPalette from './CommandPalette.vue'
import { useCommands } from './commands'
import { taskRoute } from './routes'

const router = useRouter()
const commands = useCommands()
const palette = ref(false)
const recovery = window.millrace
  ? 'It restarts by itself, and tasks resume.'
  : 'Millrace keeps trying. If “millrace ui” has ended, start it and open its new link.'

window.millrace?.onCommand((command) =>
  command.kind === 'open-task' ? router.push(taskRoute(command.task)) : commands[command.kind].run(),
)
window.addEventListener('keydown', (event) => {
  if (event.key !== 'k' || !(event.metaKey || event.ctrlKey) || event.defaultPrevented) return
  event.preventDefault()
  palette.value = !palette.value
})
</script>

<template>
  <main v-if="link === 'refused'" class="refused">
    <h1 class="sr-only">Millrace</h1>
    <EmptyState
      :icon="KeyRound"
      title="This browser is not logged in"
      text="Open the link that “millrace ui” printed in its terminal. Each link works once."
    />
  </main>
  <div v-else class="frame">
    <AppSidebar @search="palette = true" />
    <main>
      <p v-if="link === 'down'" role="alert" class="row engine-down">
        <Unplug :size="15" /><strong>The engine is down.</strong> {{ recovery }} What you see may be out of date.
      </p>
      <RouterView v-slot="{ Component, route }"><component :is="Component" :key="route.params.name" /></RouterView>
    </main>
    <CommandPalette v-model:show="palette" />
    <SecretsDialog />
    <ConsentDialog />
    <DropTarget />
  </div>
</template>

<style scoped>
.frame {
  display: flex;
  height: 100%;
}
main {
  position: relative;
  display: flex;
  flex: 1;
  flex-direction: column;
  min-width: 0;
  overflow: hidden;
}
.refused {
  justify-content: center;
  height: 100%;
}
.engine-down {
  padding: 8px var(--gutter);
  background: var(--danger);
  color: var(--on-accent);
}
.engine-down strong {
  flex: none;
}
</style>
