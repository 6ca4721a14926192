// The one rule of who may write to an index, for every target. It changes nothing.
import type { IndexAction, Loss } from '../api/consent'
import { sha256 } from '../documents/ids'
import { problem, type Problem } from '../errors'
import type { Claim } from '../model/claim'
import type { Ends } from '../model/ends'
import type { IndexPlan, Plan } from '../model/plan'
import type { Task } from '../model/task'
import type { Checkpoint, Choice, Consent, Identity } from '../store'
import type { Clock } from '../util/clock'
import { count, plural } from '../util/words'
import { placeOf } from './address'
import { runningHolder } from './liveness'
import { countLoss } from './loss'
import { Origins } from './origins'

/** A server that cannot prove to be the old one may delete this share of an index unasked. */
const MOST_LOST = 0.1
/** A comparison can take as long as a load. While the source is being restored, it is repeated with such rests. */
const REST_PER_MS = 20

export interface Decision {
  action: IndexAction
  /** Why the task cannot simply carry on, as a sentence. */
  question?: string
  /** For `refuse`. */
  problem?: Problem
  /** The consent that the action rests on. */
  consent?: Consent
  /** For `resume`: the log has not led up to today's rows, so they must be read again. */
  restarted?: boolean
  /** The server was replaced, and too much would go. Nothing but a consent or a comparison settles that. */
  disputed?: boolean
}

export interface AdmissionRequest {
  task: Task
  ends: Pick<Ends, 'sources' | 'target'>
  clock: Clock
  identity: Identity & { id: string }
  checkpoint?: Checkpoint
  /** Those that called for a consent, by its token. */
  comparisons: Map<string, LossEstimate>
}

export interface LossEstimate {
  loss: Loss
  /** It is not made again before this time. */
  restUntil: number
}

type Standing = Pick<Decision, 'question' | 'restarted' | 'disputed'>

/** Decides for the indices of one plan. */
export class Admission {
  readonly origins: Origins
  private readonly holders = new Map<string, Promise<string | undefined>>()

  constructor(
    private readonly applicant: AdmissionRequest,
    plan: Pick<Plan, 'problems'>,
  ) {
    this.origins = new Origins(applicant.task, applicant.ends.sources, plan)
  }

  /** `offer` gives the choice to assume for an index that has no consent yet. */
  async decide(index: IndexPlan, offer?: (entered: boolean) => Choice | undefined): Promise<Decision> {
    const { existing, spec, label = spec.name } = index
    if (!existing) return { action: 'create' }
    const { id, consents = [] } = this.applicant.identity
    const own = existing.claims.find(({ task }) => task === id)
    const others = existing.claims.filter((claim) => claim !== own)
    const token = await this.tokenOf(index, others)
    const vacant = existing.empty && others.length === 0
    const standing: Standing = own ? await this.standingOf(index, own, token) : { question: strangers(label, others) }
    const entered = own !== undefined && standing.question === undefined
    if (entered && own.owns) return { action: 'resume', restarted: standing.restarted }

    const given = consents.find((consent) => consent.index === label && consent.token === token)
    const choice = offer?.(entered) ?? given?.choice
    if (vacant && choice !== 'recreate') return { action: 'adopt' }
    const question = vacant
      ? `${label} exists, and is empty.`
      : (standing.question ?? `${label} is shared with another writer.`)
    if (!choice && entered) return { action: 'resume', restarted: standing.restarted, question }
    if (!choice) return { ...standing, action: 'refuse', problem: problem('index-occupied', question) }

    const running = choice === 'keep' ? undefined : await this.runningAmong(others)
    if (!running) return { action: choice, question, consent: { index: label, token, choice } }
    const remedy = 'Stop that task first, or give this index another name.'
    return {
      action: 'refuse',
      question,
      problem: problem('index-occupied', `${label} cannot be taken: ${running}.`, remedy),
    }
  }

  /** A claim holds only for the origin that it was made from. */
  private async standingOf(index: IndexPlan, claim: Claim, token: string): Promise<Standing> {
    const { identity, checkpoint } = this.applicant
    const { existing, spec, label = spec.name } = index
    const kinship = await this.origins.kinship(index, claim, checkpoint)
    if (kinship.kind === 'other') {
      return { question: `${label} holds documents from ${kinship.was}, which the task no longer copies into it.` }
    }
    const restarted = kinship.restarted
    // A purge must not settle what the log had put in doubt.
    if (kinship.kind === 'same' || (kinship.kind === 'presumed' && !identity.disputed?.includes(existing!.identity)))
      return { restarted }
    const loss = claim.owns ? await this.excessiveLoss(index, token) : undefined
    if (!loss) return { restarted }
    const lost = `${loss.approximate ? 'about ' : ''}${count(loss.lost)} of its ${plural(loss.documents, 'document')}`
    return {
      question: `${label} may have been filled from another source: this one has no row for ${lost}.`,
      disputed: true,
    }
  }

  private async excessiveLoss({ spec, datasets }: IndexPlan, token: string): Promise<Loss | undefined> {
    const { ends, clock, comparisons } = this.applicant
    const [earlier, startedAt] = [comparisons.get(token), clock.now()]
    if (earlier && startedAt < earlier.restUntil) return earlier.loss
    const destination = await ends.target.attach(spec)
    const loss = destination && (await countLoss(datasets, destination, () => this.origins.confirm(datasets)))
    if (!loss || loss.lost <= loss.documents * MOST_LOST) return undefined
    comparisons.set(token, { loss, restUntil: clock.now() + (clock.now() - startedAt) * REST_PER_MS })
    return loss
  }

  private async tokenOf(index: IndexPlan, others: readonly Claim[]): Promise<string> {
    const cluster = placeOf(this.applicant.task.target)
    const writers = others.map(({ task }) => task).sort()
    return sha256(JSON.stringify([cluster, index.existing!.identity, writers, await this.origins.of(index)])).slice(
      0,
      32,
    )
  }

  private async runningAmong(claims: readonly Claim[]): Promise<string | undefined> {
    const { ends, clock } = this.applicant
    for (const { task, name } of claims) {
      if (!this.holders.has(task)) this.holders.set(task, runningHolder(ends.target, task, clock))
      const holder = await this.holders.get(task)!.catch((error: unknown) => {
        this.holders.delete(task)
        throw error
      })
      if (holder !== undefined) return `the task "${name}" is writing to it, from ${holder}`
    }
    return undefined
  }
}

function strangers(index: string, [claim]: readonly Claim[]): string {
  if (!claim) return `${index} already holds documents of another writer.`
  const [origin] = claim.origins ?? []
  return `${index} already holds documents of another task, "${claim.name}"${origin ? `, from ${origin.address}` : ''}.`
}
