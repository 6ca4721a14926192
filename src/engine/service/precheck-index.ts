import type { Finding, Precheck } from '../api'
import { ERRORS } from '../errors'
import type { ExistingIndex, IndexSpec, Target } from '../targets/target'
import type { Task } from '../task/schema'

type Action = Precheck['indices'][number]['action']

/** What a start would do to an index. */
export function actionFor(task: Task, existing: ExistingIndex | undefined): Action {
  if (!existing) return 'create'
  if (existing.owner === task.name) return 'resume'
  const policy = task.target.existing ?? 'refuse'
  return policy === 'refuse' && existing.empty ? 'keep' : policy
}

function occupancyFinding(index: string, action: Action, existing: ExistingIndex | undefined): Finding[] {
  if (!existing || existing.empty || action === 'resume') return []
  const found = `It holds documents of ${existing.owner ? `task "${existing.owner}"` : 'another writer'}.`
  if (action === 'refuse') {
    const title = `The index ${index} already holds documents.`
    return [
      { id: 'index-occupied', level: 'error', subject: index, title, found, remedy: ERRORS['index-occupied'].advice },
    ]
  }
  const title =
    action === 'keep'
      ? `Documents in ${index} that have a row's id will be replaced.`
      : `Every document in ${index} will be deleted, as target.existing is ${action}.`
  return [{ id: 'index-existing', level: 'warning', subject: index, title, found }]
}

/** What stands against writing into an index as it is now. */
export async function indexFindings(
  target: Target,
  spec: IndexSpec,
  existing: ExistingIndex | undefined,
  action: Action,
): Promise<Finding[]> {
  const findings = occupancyFinding(spec.name, action, existing)
  if (action === 'refuse') return findings
  const { fields } = await target.propose(spec, action === 'recreate' ? undefined : existing)
  for (const { path, type, existingType, conflict } of fields.filter((field) => field.conflict)) {
    findings.push({
      id: 'mapping-conflict',
      level: 'error',
      subject: spec.name,
      title: `The field ${path} does not fit the existing mapping. ${conflict}`,
      found: existingType,
      needed: type,
      remedy: ERRORS['mapping-conflict'].advice,
    })
  }
  return findings
}
