import type { Finding, Loss } from '../../api'
import { ERRORS } from '../../errors'
import type { IndexPlan } from '../../model/plan'
import type { Target } from '../../model/target'
import type { Task } from '../../model/task'
import { placeOf } from '../../ownership/address'
import type { Decision } from '../../ownership/admission'
import { countDocuments, countLoss } from '../../ownership/loss'
import { count, plural } from '../../util/words'

async function lossOf(target: Target, { spec, datasets }: IndexPlan, { action }: Decision): Promise<Loss | undefined> {
  const destination = ['own', 'empty', 'recreate'].includes(action) ? await target.attach(spec) : undefined
  if (!destination || action === 'own') return destination && countLoss(datasets, destination)
  const documents = await countDocuments(destination)
  return { documents, lost: documents, approximate: false }
}

function occupancyFinding(
  task: Task,
  subject: string,
  { action, question, problem }: Decision,
  loss?: Loss,
): Finding[] {
  const where = `${subject} on ${placeOf(task.target)}`
  if (problem) return [{ id: problem.code, level: 'error', subject, title: problem.message, remedy: problem.remedy }]
  if (loss) {
    const share = action === 'own' ? `${loss.approximate ? 'About ' : ''}${count(loss.lost)} of the ` : 'All '
    const title = `${share}${plural(loss.documents, 'document')} in ${where} will be deleted.`
    return [{ id: 'index-existing', level: 'warning', subject, title, found: question }]
  }
  if (question === undefined) return []
  const shared: Finding = {
    id: 'index-shared',
    level: 'warning',
    subject,
    title: 'The task does not own this index.',
    found: 'It deletes only the documents of rows that it sees deleted. Those of a TRUNCATE stay, and it then says so.',
    remedy: 'Let it own the index if nothing else writes here.',
  }
  const title = `Documents in ${where} that have a row's id will be replaced.`
  return action === 'keep'
    ? [{ id: 'index-existing', level: 'warning', subject, title, found: question }, shared]
    : [shared]
}

/** What stands against writing into an index as it is now, and what would be lost. */
export async function examineIndex(
  task: Task,
  target: Target,
  index: IndexPlan,
  decision: Decision,
): Promise<{ findings: Finding[]; loss?: Loss }> {
  const { spec, existing } = index
  const loss = await lossOf(target, index, decision)
  const findings = occupancyFinding(task, spec.name, decision, loss)
  if (decision.action === 'refuse') return { findings }
  // The task may change more in a table that it is about to own.
  const owned =
    loss || decision.action === 'adopt' ? { claims: [{ task: spec.taskId!, name: task.name, owns: true }] } : {}
  const { fields } = await target.propose(spec, existing && { ...existing, ...owned })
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
  return { findings, loss }
}
