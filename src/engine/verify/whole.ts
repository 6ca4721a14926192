import { join } from 'node:path'
import pMap from 'p-map'
import { RangeReader, splitInto } from '../datasets/range-reader'
import type { Range } from '../model/plan'
import type { SourceRow, IndexUnderCheck, VerifyEnvironment, Suspect, Verdict } from './index-under-check'
import { detach, digestOf, escape, Spill, unescape } from './spill'

/** About what a bucket should hold, which bounds the memory of the join. */
const BUCKET_ROWS = 50_000
const SPLIT_FROM_ROWS = 100_000
const READERS = 2
const SAVE_MS = 3000

export interface SourcePage {
  table: string
  from: string
  to: string
  rows: number
}

/** How far a comparison has come. Plain data, for resuming. */
export interface WholeProgress {
  /** Of the index and its datasets, in order: a resumed comparison must read the same ones. */
  fingerprint: string
  sourceSizes: number[]
  /** Only once the index has been read to its end: a scroll cannot be resumed. */
  targetSizes?: number[]
  /** The ranges that are left, by the dataset's place. */
  rests: { feed: number; range: Range }[]
  pages: SourcePage[]
  /** The places of the subject's `failing` datasets. */
  failing?: number[]
  /** Buckets whose suspects are settled. */
  joined: number
}

export interface WholeOptions {
  folder: string
  /** Compares which documents exist, and not their contents. */
  idsOnly: boolean
  expectedRows: number
  progress: WholeProgress | undefined
  save(progress: WholeProgress): void
  /** Resolves once it has dealt with them for good. */
  settle(suspects: Suspect[], pages: SourcePage[]): Promise<void>
  /** Takes the rejected rows, which need no second look. */
  list(verdicts: Verdict[]): void
}

/**
 * Compares every document. Both sides are read at once, each in its own order, and reduced to digests on disk.
 * Whatever does not pair up is only a suspect. Gives the number of documents that the source holds.
 */
export async function compareWhole(
  subject: IndexUnderCheck,
  around: VerifyEnvironment,
  options: WholeOptions,
): Promise<number> {
  const progress = await startOrResume(subject, options)
  for (const at of progress.failing ?? []) subject.failing.add(subject.datasets[at]!)
  const source = new Spill(join(options.folder, 'source'), [...progress.sourceSizes])
  const target = new Spill(join(options.folder, 'target'), progress.targetSizes ?? progress.sourceSizes.map(() => 0))
  const digest = options.idsOnly ? (): string => '' : digestOf
  const halted = new AbortController()
  const pass = async (rows: number): Promise<void> => {
    await around.pass(rows / 2)
    halted.signal.throwIfAborted()
  }
  const readers = progress.rests.map(({ feed: at, range }) => ({
    at,
    reader: new RangeReader(subject.datasets[at]!, range),
  }))
  let savedAt = Date.now()
  const save = (): void => {
    source.flush()
    progress.rests = readers.flatMap(({ at, reader }) => (reader.ended ? [] : { feed: at, range: reader.range }))
    progress.sourceSizes = [...source.sizes]
    progress.failing = [...subject.failing].map((dataset) => subject.datasets.indexOf(dataset))
    options.save(progress)
    savedAt = Date.now()
  }

  const readSource = ({ at, reader }: (typeof readers)[number]): Promise<void> =>
    reader.read(async (nextPage) => {
      const { dataset } = reader
      const page = await nextPage()
      let rows = 0
      for (const entry of page.entries) {
        for (const { id, body } of subject.documents(entry)) {
          source.add(
            id,
            `${digest(body)}\t${at}\t${progress.pages.length}\t${entry.rowKey === id ? '' : `=${escape(entry.rowKey)}`}`,
          )
          rows++
        }
      }
      options.list(subject.rejected(dataset, page.entries))
      const [first, last] = [page.entries[0], page.entries.at(-1)]
      if (first && last) progress.pages.push({ table: dataset.label, from: first.rowKey, to: last.rowKey, rows })
      reader.advance(page)
      if (Date.now() - savedAt > SAVE_MS) save()
      await pass(rows)
    })
  const readTarget = async (): Promise<void> => {
    if (progress.targetSizes) return
    for await (const page of subject.destination.scan({ idsOnly: options.idsOnly, reduce: digestOf })) {
      for (const { id, body } of page) target.add(id, body)
      await pass(page.length)
    }
    target.flush()
    progress.targetSizes = target.sizes
  }

  const halt = (error: unknown): void => halted.abort(error)
  await Promise.all([
    pMap(readers, (one) => readSource(one).catch(halt), { concurrency: READERS }),
    readTarget().catch(halt),
  ])
  save()
  halted.signal.throwIfAborted()

  let suspects: Suspect[] = []
  for (let bucket = progress.joined; bucket < source.sizes.length; bucket++) {
    suspects = suspects.concat(joinBucket(subject, source, target, bucket))
    await around.pass(0)
    if (suspects.length < BUCKET_ROWS && bucket + 1 < source.sizes.length) continue
    await options.settle(suspects, progress.pages)
    suspects = []
    progress.joined = bucket + 1
    save()
  }
  return progress.pages.reduce((sum, page) => sum + page.rows, 0)
}

async function startOrResume(
  subject: IndexUnderCheck,
  { progress, expectedRows }: WholeOptions,
): Promise<WholeProgress> {
  const { datasets, destination } = subject
  const fingerprint = digestOf(
    JSON.stringify([destination.identity, datasets.map((dataset) => [dataset.id, dataset.fingerprint])]),
  )
  // A dataset without a key cannot go on from the middle.
  if (progress?.fingerprint === fingerprint && progress.rests.every((rest) => datasets[rest.feed]!.keyed))
    return progress
  const splits = await pMap(datasets, (dataset) => splitInto(dataset, READERS, SPLIT_FROM_ROWS), {
    concurrency: READERS,
  })
  return {
    fingerprint,
    sourceSizes: Array.from({ length: Math.ceil((expectedRows + 1) / BUCKET_ROWS) }, () => 0),
    rests: splits.flatMap((ranges, dataset) => ranges.map((range) => ({ feed: dataset, range }))),
    pages: [],
    joined: 0,
  }
}

function joinBucket(subject: IndexUnderCheck, source: Spill, target: Spill, bucket: number): Suspect[] {
  const stored = new Map<string, string>()
  target.read(bucket, (id, digest) => stored.set(id, digest))
  const rowOf = (id: string, rest: string): SourceRow & { page: number } => {
    const [, dataset, page, rowKey] = rest.split('\t') as [string, string, string, string]
    return {
      dataset: subject.datasets[Number(dataset)]!,
      rowKey: rowKey === '' ? id : detach(unescape(rowKey.slice(1))),
      page: Number(page),
    }
  }
  /** Only where two rows can give one id. */
  const paired = subject.datasets.some(({ linked }) => linked) ? new Map<string, string>() : undefined
  const suspects = new Map<string, Suspect & SourceRow>()
  source.read(bucket, (escaped, rest) => {
    const digest = stored.get(escaped)
    if (digest !== undefined) stored.delete(escaped)
    if (digest !== undefined && rest.startsWith(digest)) return void paired?.set(escaped, rest)
    const id = detach(unescape(escaped))
    const [earlier, partner] = [suspects.get(id), paired?.get(escaped)]
    if (earlier) (earlier.rivals ??= []).push(rowOf(id, rest))
    else if (partner === undefined) suspects.set(id, { id, ...rowOf(id, rest) })
    else suspects.set(id, { id, ...rowOf(id, partner), rivals: [rowOf(id, rest)] })
  })
  const linksKnown = subject.options.filledHere
  const unpaired = [...stored.keys()].map((id) => ({ ...subject.suspect(detach(unescape(id))), linksKnown }))
  return [...suspects.values(), ...unpaired]
}
