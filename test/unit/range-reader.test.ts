import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { RangeReader } from '../../src/engine/datasets/range-reader'
import type { Dataset, Range } from '../../src/engine/model/plan'

/** A page for each of the rows from 1 to `rows`. */
function datasetOf(rows: number, keyed = true) {
  const scans = { open: 0 }
  async function* scan({ after = [0] }: Range) {
    scans.open++
    try {
      for (let id = Number(after[0]) + 1; id <= rows; id++)
        yield { entries: [{ rowKey: String(id), docs: [] }], rest: id < rows ? { part: 0, after: [id] } : undefined }
    } finally {
      scans.open--
    }
  }
  return { scans, dataset: { keyed, scan } as unknown as Dataset }
}

it('gives every row once, through failures, turns and restarts', async () => {
  const mishaps = fc.array(fc.constantFrom('none', 'fail', 'turn', 'restart'))
  const property = fc.property(fc.nat(20), mishaps, async (rows, planned) => {
    const { dataset, scans } = datasetOf(rows)
    const [left, seen] = [[...planned], [] as string[]]
    for (let reader = new RangeReader(dataset, { part: 0 }), mishap; !reader.ended;) {
      if (mishap === 'restart') reader = new RangeReader(dataset, JSON.parse(JSON.stringify(reader.range)))
      const reading = reader.read(async (nextPage) => {
        const page = await nextPage()
        mishap = left.shift()
        if (mishap === 'fail' || mishap === 'restart') throw new Error('The connection was lost.')
        seen.push(...page.entries.map(({ rowKey }) => rowKey))
        reader.advance(page)
        return mishap !== 'turn'
      })
      await reading.catch(() => undefined)
    }
    expect([seen, scans.open]).toEqual([Array.from({ length: rows }, (_, at) => String(at + 1)), 0])
  })
  await fc.assert(property, { seed: 1 })
})

it('cannot go on in a table without a key, once a page has been taken', async () => {
  const reader = new RangeReader(datasetOf(3, false).dataset, { part: 0 })
  await reader.read(async () => false)
  expect(reader.resumable).toBe(true)
  await reader.read(async (nextPage) => (reader.advance(await nextPage()), false))
  expect(reader.resumable).toBe(false)
})
