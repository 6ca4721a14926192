import { Activity, FileInput, LifeBuoy, Plug, Plus } from '@lucide/vue'
import { useRouter } from 'vue-router'
import type { ShellCommand } from '../../engine/api'
import type { MenuItem } from '../components/ActionMenu.vue'
import { engine } from '../engine-client/client'
import { saveText } from '../sharing/save-text'
import { useAttempt } from './attempt'

export type Commands = Record<Exclude<ShellCommand['kind'], 'open-task'>, MenuItem>

/** What the native menu, the sidebar and the command palette all offer. */
export function useCommands(): Commands {
  const router = useRouter()
  const attempt = useAttempt()
  const saveDiagnostics = async (): Promise<boolean> =>
    saveText('millrace-diagnostics.json', await engine.diagnostics())
  return {
    'new-task': { label: 'New task', icon: Plus, run: () => router.push('/tasks/new') },
    tasks: { label: 'Tasks', icon: Activity, run: () => router.push('/tasks') },
    connections: { label: 'Connections', icon: Plug, run: () => router.push('/connections') },
    import: { label: 'Import', icon: FileInput, run: () => router.push('/import') },
    diagnostics: {
      label: 'Save a diagnostics bundle',
      icon: LifeBuoy,
      run: () => attempt(saveDiagnostics, 'Saved. It holds no secrets, hosts or row values.'),
    },
  }
}
