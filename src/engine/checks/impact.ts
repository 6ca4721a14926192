import type { Impact } from '../api/impact'
import type { RowKey } from '../model/plan'
import type { Outcome, RuleTrial, Trial } from './trial'

export interface Tried extends Trial {
  rule: RuleTrial
}

export const NO_IMPACT: Impact = { changed: 0, added: 0, removed: 0, rejected: 0, approximate: false }
const NO_ROW: Outcome = { documents: new Map(), weight: 1 }

export function sumOf(impacts: readonly Impact[], scale = 1): Impact {
  const total = (key: Exclude<keyof Impact, 'approximate'>): number =>
    Math.round(scale * impacts.reduce((sum, impact) => sum + impact[key], 0))
  return {
    changed: total('changed'),
    added: total('added'),
    removed: total('removed'),
    rejected: total('rejected'),
    approximate: scale !== 1 || impacts.some(({ approximate }) => approximate),
  }
}

/** A reject keeps its last good document, and a document that gets another id counts as changed. */
function rowImpact(before: Outcome, after: Outcome): Impact {
  if (after.problem) return { ...NO_IMPACT, rejected: before.problem ? 0 : 1 }
  const [was, now] = [before.documents.size, after.documents.size]
  if (before.problem) return { ...NO_IMPACT, changed: now }
  const kept = [...after.documents].filter(([id, digest]) => before.documents.get(id) === digest).length
  const [added, removed] = [Math.max(0, now - was), Math.max(0, was - now)]
  return { ...NO_IMPACT, changed: Math.min(was, now) - kept, added, removed }
}

/** What becomes of the rows of one sample under the other rule, over the whole table. */
async function across(own: Tried | undefined, other: Tried | undefined, forward: boolean): Promise<Impact> {
  if (!own) return NO_IMPACT
  const lacking = other && !other.whole ? [...own.outcomes.keys()].filter((rowKey) => !other.outcomes.has(rowKey)) : []
  const read = (await other?.rule.read(lacking)) ?? new Map<RowKey, Outcome>()
  const impacts = [...own.outcomes].flatMap(([rowKey, outcome]) => {
    const theirs = other?.outcomes.get(rowKey) ?? (other && !other.whole ? read.get(rowKey) : NO_ROW)
    return theirs ? scaled(forward ? rowImpact(outcome, theirs) : rowImpact(theirs, outcome), outcome.weight) : []
  })
  return sumOf(impacts, impacts.length === 0 ? 1 : own.outcomes.size / impacts.length)
}

function scaled({ changed, added, removed, rejected }: Impact, weight: number): Impact {
  return {
    changed: changed * weight,
    added: added * weight,
    removed: removed * weight,
    rejected: rejected * weight,
    approximate: false,
  }
}

/** Rows without a key cannot be paired, so the documents of all of them are compared as those of one row. */
function unpaired(before: Tried | undefined, after: Tried | undefined): Impact {
  const cut = before && after && !before.whole && !after.whole
  const length = cut ? Math.min(before.outcomes.size, after.outcomes.size) : Infinity
  const [was, now] = [before, after].map((tried) => [...(tried?.outcomes.values() ?? [])].slice(0, length))
  const together = (outcomes: Outcome[]): Outcome => ({
    documents: new Map(outcomes.flatMap(({ documents }) => [...documents])),
    weight: 1,
  })
  const failed = (outcomes: Outcome[]): number => outcomes.filter(({ problem }) => problem).length
  const rejected = Math.max(0, failed(now!) - failed(was!))
  const impact = rowImpact(together(was!), together(now!))
  const rows = Math.max(...[before, after].map((tried) => (tried ? rowsOf(tried) : 0)))
  const weight = rows / Math.max(1, was!.length, now!.length)
  return sumOf([scaled({ ...impact, rejected, removed: Math.max(0, impact.removed - rejected) }, weight)])
}

/** How many rows pass the dataset's filter, going by its sample. */
export function rowsOf({ outcomes }: Trial): number {
  return [...outcomes.values()].reduce((sum, { weight }) => sum + weight, 0)
}

/** What an edit does to the documents of one dataset. Either side is absent if its task has no such dataset. */
export async function impactOf(before: Tried | undefined, after: Tried | undefined): Promise<Impact> {
  const approximate = [before, after].some((tried) => tried && !tried.whole)
  if ([before, after].some((tried) => tried && !tried.rule.dataset.keyed))
    return { ...unpaired(before, after), approximate }
  const { removed } = await across(before, after, true)
  return { ...(await across(after, before, false)), removed, approximate }
}
