import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { ById, hashOf, type Chained } from '../../src/engine/pipeline/by-id'

type Item = Chained<Item>

it.each([
  ['its own hashes', hashOf],
  ['hashes that collide', (id: string) => id.length],
])('holds what a Map would, as it grows and empties, with %s', async (_, hash) => {
  const ids = Array.from({ length: 200 }, (_, at) => String(at))
  await fc.assert(
    fc.property(fc.array(fc.shuffledSubarray(ids), { maxLength: 5 }), (rounds) => {
      const [table, model] = [new ById<Item>(), new Map<string, Item>()]
      const toggle = (id: string) => {
        const item = model.get(id) ?? { id, hash: hash(id), sibling: undefined }
        if (model.delete(id)) return table.remove(item)
        model.set(id, item)
        table.add(item)
      }
      for (const round of rounds.flatMap((round, at) => (at === 2 ? [undefined, round] : [round]))) {
        for (const id of round ?? [...model.keys()]) toggle(id)
        expect(ids.filter((id) => table.get(id, hash(id)) !== model.get(id))).toEqual([])
      }
    }),
    { seed: 1 },
  )
})
