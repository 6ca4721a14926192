import pLimit, { type LimitFunction } from 'p-limit'
import type { Problem } from '../../errors'
import type { Finding } from '../../errors/finding'
import { generationName } from '../../model/generation-name'
import type { Judge } from '../../model/judge'
import type { ServerInfo } from '../../model/source'
import type {
  Destination,
  ExistingIndex,
  Generations,
  IndexAddress,
  IndexRequest,
  LeaseRegistry,
  PrepareRequest,
  Proposal,
  Target,
  TargetTraits,
  Write,
  WriteFailure,
} from '../../model/target'
import type { IndexSettings } from '../../model/task'
import { analyze } from './analyze'
import { MAX_ID_BYTES } from './bulk'
import { successorOf } from './carry-over'
import {
  addressOf,
  claimsOf,
  findEmpty,
  findIndex,
  findIndices,
  type FoundIndex,
  identityOf,
  refuseName,
} from './catalog'
import { checkDisk, checkHealth, checkRights } from './check-cluster'
import { checkIndex } from './check-indices'
import { checkMappings, refusalOf } from './check-mapping'
import { checkTemplates } from './check-templates'
import type { Cluster } from './cluster'
import { concreteNameOf, creationOf, predecessorOf, templateBaseOf } from './create'
import { dateFormatsOf } from './date-formats'
import { SearchGenerations } from './generations'
import { judgeFor } from './judge'
import { SearchLeases } from './leases'
import { compare } from './mapping'
import { holdsOnlyOurWrites } from './occupancy'
import { attach, prepare } from './prepare'
import type { Mapping } from './property'
import { propose } from './proposal'
import { writeFitted } from './write-fitted'

export class SearchTarget implements Target {
  readonly traits: TargetTraits
  readonly leases: LeaseRegistry
  readonly generations: Generations
  /** Two generations of one name must not both find the alias missing and take it. */
  private readonly preparing = new Map<string, LimitFunction>()

  constructor(private readonly cluster: Cluster) {
    const { plainIndex } = cluster.spec
    this.leases = new SearchLeases(cluster)
    this.generations = new SearchGenerations(cluster)
    this.traits = {
      fenced: true,
      versionsPerMs: 1000,
      maxIdBytes: MAX_ID_BYTES,
      anyFieldName: false,
      refuseName: (name) => refuseName(name, plainIndex ? 0 : generationName('', 1).length),
    }
  }

  get roundTripMs(): number {
    return this.cluster.client.roundTripMs
  }

  async info(): Promise<ServerInfo> {
    return (await this.cluster.dialect()).info
  }

  async check(indices: readonly IndexRequest[], bytes: number): Promise<Finding[]> {
    const { cluster } = this
    const { product, version } = await this.info()
    const findings: Finding[] = [
      { id: 'target-server', level: 'pass', subject: 'target', title: `${product} ${version}` },
    ]
    findings.push(...(await checkRights(cluster, indices)), await checkDisk(cluster, bytes))
    const found = await findIndices(cluster, indices.map(addressOf))
    const created = indices.filter((index) => index.replaces || !found.has(addressOf(index)))
    findings.push(...(await checkHealth(cluster, created)), ...(await checkTemplates(cluster, created)))
    for (const index of indices) {
      const existing = found.get(addressOf(index))
      if (existing) findings.push(...(await checkIndex(cluster, index, existing)))
    }
    const kept = (index: IndexRequest): FoundIndex | undefined =>
      index.replaces ? undefined : found.get(addressOf(index))
    return [...findings, ...(await checkMappings(cluster, indices, kept))]
  }

  async inspect(indices: readonly IndexAddress[]): Promise<(ExistingIndex | undefined)[]> {
    const dialect = await this.cluster.dialect()
    const all = await findIndices(this.cluster, indices.map(addressOf))
    const empty = await findEmpty(this.cluster, all)
    for (const [address, found] of all) if (await holdsOnlyOurWrites(this.cluster, address, found)) empty.add(address)
    return indices.map((index) => {
      const found = all.get(addressOf(index))
      if (!found) return undefined
      return {
        identity: identityOf(found),
        empty: empty.has(addressOf(index)),
        claims: claimsOf(found),
        dateFormats: dateFormatsOf(found.mapping, dialect),
        definition: found.mapping,
      }
    })
  }

  async identify(indices: readonly IndexAddress[]): ReturnType<Target['identify']> {
    const all = await findIndices(this.cluster, indices.map(addressOf))
    return indices.map((index) => {
      const found = all.get(addressOf(index))
      return found && { identity: identityOf(found), claims: claimsOf(found) }
    })
  }

  async propose(index: IndexRequest, existing: ExistingIndex | undefined): Promise<Proposal> {
    const { cluster } = this
    const dialect = await cluster.dialectFor(index)
    const base = await templateBaseOf(cluster, index)
    const kept = index.replaces ? undefined : (existing?.definition as Mapping | undefined)
    const aliases = concreteNameOf(cluster, index) === addressOf(index) ? undefined : { [index.name]: {} }
    const print = (spec: IndexRequest): string => JSON.stringify(creationOf(spec, dialect, base, aliases), null, 2)
    const definition = print(index)
    const plain = { ...index, mapping: undefined, settings: { ...index.settings, index: undefined } }
    const proposed = (index.mapping ?? index.settings.index) ? print(plain) : definition
    return { fields: compare(index, dialect, kept, base).fields, definition, proposed }
  }

  async validate(index: IndexRequest, existing: ExistingIndex | undefined): Promise<Problem | undefined> {
    const kept = existing && !index.replaces ? await findIndex(this.cluster, addressOf(index)) : undefined
    return refusalOf(this.cluster, index, kept)
  }

  judge(index: IndexRequest): Promise<Judge> {
    return judgeFor(this.cluster, index)
  }

  async templateDateFormats(index: IndexRequest): Promise<Record<string, string>> {
    const base = await templateBaseOf(this.cluster, index)
    const dialect = await this.cluster.dialect()
    const live = await predecessorOf(this.cluster, index)
    if (live) return dateFormatsOf(successorOf(index, dialect, live, base).mappings, dialect)
    return base ? dateFormatsOf(propose(index, dialect, base).mapping, dialect) : {}
  }

  prepare(index: IndexRequest, entry: PrepareRequest): Promise<Destination> {
    const inTurn = this.preparing.get(index.name) ?? pLimit(1)
    this.preparing.set(index.name, inTurn)
    return inTurn(() => prepare(this.cluster, index, entry))
  }

  attach(index: IndexRequest): Promise<Destination | undefined> {
    return attach(this.cluster, index)
  }

  write(writes: readonly Write[], version: number): Promise<WriteFailure[]> {
    return writeFitted(this.cluster, writes, version)
  }

  analyze(text: string, analyzer: string, settings: IndexSettings): Promise<string[]> {
    return analyze(this.cluster.client, text, analyzer, settings)
  }

  close(): Promise<void> {
    return this.cluster.client.close()
  }
}
