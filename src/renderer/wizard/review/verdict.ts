import type { Finding, IndexChange } from '../../../engine/api'
import type { Checked } from '../context'

/** The engine's own remedy names keys of the task file. */
const OCCUPIED_REMEDY = 'Choose Keep, Own, Empty or Recreate above, or give it another name in its mapping.'

export const rebuildsOf = (checked?: Checked): IndexChange[] =>
  checked?.changes.filter(({ needsRebuild }) => needsRebuild.length > 0) ?? []

/** The findings, without the conflicts that a rebuild resolves. */
export function findingsOf(checked?: Checked): Finding[] {
  const rebuilt = new Set(rebuildsOf(checked).map(({ index }) => index))
  return (checked?.findings ?? [])
    .filter(({ id, subject }) => id !== 'mapping-conflict' || !rebuilt.has(subject))
    .map((finding) =>
      finding.id === 'index-occupied' && !checked?.choice ? { ...finding, remedy: OCCUPIED_REMEDY } : finding,
    )
}

/** An error that keeps an edit from being saved. */
export const stopperOf = (checked?: Checked): Finding | undefined =>
  checked?.findings.find(({ stopsSave }) => stopsSave)

export const errorsOf = (checked?: Checked): Finding[] => findingsOf(checked).filter(({ level }) => level === 'error')
