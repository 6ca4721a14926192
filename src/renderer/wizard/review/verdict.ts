import type { Finding, IndexChange } from '../../../engine/api'
import type { Checked } from '../context'

export const rebuildsOf = (checked?: Checked): IndexChange[] =>
  checked?.changes.filter(({ needsRebuild }) => needsRebuild.length > 0) ?? []

/** The findings, without the conflicts that a rebuild resolves. */
export function findingsOf(checked?: Checked): Finding[] {
  const rebuilt = new Set(rebuildsOf(checked).map(({ index }) => index))
  return checked?.findings.filter(({ id, subject }) => id !== 'mapping-conflict' || !rebuilt.has(subject)) ?? []
}

export const errorsOf = (checked?: Checked): Finding[] => findingsOf(checked).filter(({ level }) => level === 'error')
