// What a rebuild would do, worked out once for its preview and for its start.
import type { RebuildOptions, RebuildPreview } from '../../api'
import { isLocalFault } from '../../documents/problems'
import { MillraceError } from '../../errors'
import type { Claim } from '../../model/claim'
import type { Ends } from '../../model/ends'
import { generationName, ORIGINAL } from '../../model/generation-name'
import type { IndexPlan } from '../../model/plan'
import type { Generations, IndexRequest, ProposedField, LiveIndex } from '../../model/target'
import type { ServiceParts } from '../context'
import { concealed, type RebuildRecord, reshaped, same, type Shape, shapeOf } from '../tasks/task-repository'
import { planIndex } from './shape'
import { standbyOf } from './status'

/** One index of a task, with its servers open. */
export interface RebuildSite {
  name: string
  index: string
  ends: Ends
  generations: Generations
  /** What the alias names now, whatever the store says. */
  live: LiveIndex
}

export interface RebuildPlan {
  preview: RebuildPreview
  record: RebuildRecord
  /** Of the new generation. */
  spec: IndexRequest
  claim: Claim
  /** The standby of the rebuild under way. */
  discarded?: number
}

export function refusal(message: string, remedy: string): MillraceError {
  return new MillraceError('not-ready', message, { remedy })
}

/** Only rows fill a new generation, so it would lack any other writer's documents. */
export async function requireOwner({ store }: ServiceParts, { name, index, ends }: RebuildSite): Promise<Claim> {
  const [existing] = await ends.target.identify([{ name: index }])
  const claim = existing?.claims.find(({ task, owns }) => owns && task === store.task(name).id)
  if (claim) return claim
  throw refusal(
    `${index} does not belong to task "${name}" alone, and a rebuild would leave out the documents of other writers.`,
    'If nothing else writes to it, let the task own it: in the app, or with `millrace consent --to own`.',
  )
}

export async function planRebuild(
  parts: ServiceParts,
  site: RebuildSite,
  shape: Shape,
  options: RebuildOptions,
): Promise<RebuildPlan> {
  const { name, index, ends, generations, live } = site
  const saved = parts.repository.saved(name)
  const plan = async (one: Shape, generation?: number): Promise<IndexPlan> =>
    planIndex(await parts.secrets.expand(reshaped(saved, one)), ends, index, generation)
  const conflicts = async (one: Shape, generation?: number): Promise<ProposedField[]> => {
    const { spec, existing } = await plan(one, generation)
    return (await ends.target.propose(spec, existing)).fields.filter(({ conflict }) => conflict)
  }

  const under = parts.repository.rebuilds(name).find((one) => one.index === index)
  const discarded = under && standbyOf({ ...under, serving: live.generation })
  const unchanged = same(shape, shapeOf(saved))
  if (under && discarded !== undefined) {
    if (discarded < live.generation)
      throw refusal(`The last rebuild of ${index} is not finished.`, 'Finish it, or roll it back, first.')
    const differs = !unchanged || (options.newMapping && !under.newMapping)
    if (!differs && (await conflicts(shape, discarded)).length === 0)
      throw refusal(`${index} is being rebuilt already.`, 'Finish that rebuild first.')
  }
  const claim = await requireOwner(parts, site)
  const numbers = (await generations.list(index)).map(({ generation }) => generation)
  const next = Math.max(live.generation, discarded ?? 0, ...numbers) + 1
  const newMapping = options.newMapping || under?.newMapping || undefined
  const spec = { ...(await plan(shape, next)).spec, taskId: claim.task, newMapping }

  // The saved task shapes the new generation from the moment that it is the new definition.
  const flipped = under !== undefined && under.main > under.other
  const older = flipped ? under.otherTask : shapeOf(saved)
  const roles =
    flipped || unchanged
      ? { main: next, other: live.generation, otherTask: older }
      : { main: live.generation, other: next, otherTask: shape }
  const original = live.generation === ORIGINAL ? live.concrete : undefined
  const preview: RebuildPreview = {
    ...(await generations.preview(spec)),
    index,
    names: { live: live.concrete, standby: generationName(index, next) },
    discards: discarded === undefined ? undefined : generationName(index, discarded),
    rollbackLimit: await rollbackLimitOf(site, () => conflicts(concealed(older, saved, shape, index))),
  }
  return {
    preview,
    record: { index, ...roles, serving: live.generation, original, newMapping },
    spec,
    claim,
    discarded,
  }
}

async function rollbackLimitOf(
  { index, live }: RebuildSite,
  conflicts: () => Promise<ProposedField[]>,
): Promise<string | undefined> {
  if (live.concrete === index)
    return `You cannot roll back: ${index} is an index and not an alias, so the swap deletes it to give its name to the alias.`
  let fields: ProposedField[]
  try {
    fields = await conflicts()
  } catch (error) {
    if (!isLocalFault(error)) throw error
    return `You cannot roll back: ${live.concrete} gets no changes, because its definition has a fault. ${error.message}`
  }
  const paths = (some: ProposedField[]): string => some.map(({ path }) => path).join(', ')
  const misread = fields.filter((field) => field.misread)
  if (misread.length > 0)
    return `You cannot roll back: ${live.concrete} gets no changes, because it would misread the dates in ${paths(misread)}.`
  if (fields.length === 0) return undefined
  return `${live.concrete} rejects each row whose ${paths(fields)} does not fit it. A rollback would show those rows out of date or not at all.`
}
