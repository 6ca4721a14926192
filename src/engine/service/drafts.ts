import type { DesignCalls, Draft } from '../api'
import { specsOf, withoutSecrets } from '../task/secrets'
import type { ServiceParts } from './context'
import { forgetUnused } from './forget'
import { mapDraft, withCurrentSpecs } from './saved-connections'

export function draftCalls(parts: ServiceParts): Pick<DesignCalls, 'listDrafts' | 'saveDraft' | 'deleteDraft'> {
  const { store, emit } = parts
  const drafts = store.records<Draft>('draft')

  /** Connections list their drafts, so the windows are told when that list changes, and not at every keystroke. */
  async function replace(id: string, draft: Draft | undefined): Promise<void> {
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
      const draft = { id, step, editing, task, base, savedAt: Date.now() }
      await replace(
        id,
        mapDraft(draft, (one) => withoutSecrets(withCurrentSpecs(store, one))),
      )
    },

    deleteDraft: (id) => replace(id, undefined),
  }
}
