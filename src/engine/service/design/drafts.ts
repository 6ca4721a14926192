import type { DesignCalls, Draft } from '../../api'
import { specsOf, withoutSecrets } from '../../task/secrets'
import { mapDraft, withCurrentSpecs } from '../connections/saved'
import type { ServiceParts } from '../context'
import { forgetUnused } from '../secrets/forget'

export function draftCalls(parts: ServiceParts): Pick<DesignCalls, 'listDrafts' | 'saveDraft' | 'deleteDraft'> {
  const { secrets, store, emit } = parts
  const drafts = store.records<Draft>('draft')
  /** The save of each draft that is waiting for the keychain. A later save, or a delete, takes its place. */
  const turns = new Map<string, symbol>()

  /** Connections list their drafts, so the windows are told when that list changes, and not at every keystroke. */
  async function replace(id: string, draft: Draft | undefined): Promise<void> {
    turns.delete(id)
    const before = drafts.get(id)
    if (draft) drafts.put(id, draft)
    else drafts.delete(id)
    const [was, is] = [before, draft].map((one) => (one ? specsOf(one.task) : []))
    if (JSON.stringify(was) === JSON.stringify(is)) return
    await forgetUnused(parts, was!)
    emit({ kind: 'changed' })
  }

  return {
    listDrafts: async () => drafts.list().sort((one, other) => other.savedAt - one.savedAt),

    async saveDraft({ id, task, base, step, editing }) {
      const turn = turns.set(id, Symbol()).get(id)
      const kept = await secrets.values.keepSalts(task)
      const keptBase = base && (await secrets.values.keepSalts(base))
      if (turns.get(id) !== turn) return
      const draft = { id, step, editing, task: kept, base: keptBase, savedAt: Date.now() }
      await replace(
        id,
        mapDraft(draft, (one) => withoutSecrets(withCurrentSpecs(store, one))),
      )
    },

    deleteDraft: (id) => replace(id, undefined),
  }
}
