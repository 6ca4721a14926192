import { computed, onScopeDispose, watch, type Ref } from 'vue'
import type { DraftTask } from '../../engine/api'
import { targetCan } from '../engine-client/capabilities'
import { engine } from '../engine-client/client'
import { setIn } from '../mapping/paths'

/**
 * Gives a new task the zone of its sources' clocks, each time that other servers are chosen. A zone that the user has
 * typed or removed since stays so, also in a draft that is `reopened`.
 */
export function useProposedZone(task: Ref<DraftTask>, reopened: boolean): void {
  const servers = computed(() => JSON.stringify([task.value.sources, task.value.target?.kind]))
  let proposed: string | undefined
  let open = true
  onScopeDispose(() => (open = false))

  async function propose(asked: string): Promise<void> {
    const { sources, target } = task.value
    const searched = targetCan(target).search ? Object.values(sources) : []
    // The pre-check reports a server that does not answer, and asks for its zone again.
    const zones = await Promise.all(searched.map((spec) => engine.sourceTimeZone(spec).catch(() => undefined)))
    if (!open || asked !== servers.value || task.value.timeZone !== proposed) return
    proposed = new Set(zones).size === 1 ? zones[0] : undefined
    if (proposed !== task.value.timeZone) task.value = setIn(task.value, ['timeZone'], proposed)
  }
  watch(servers, propose, { immediate: !reopened })
}
