import { expect, it, vi } from 'vitest'
import { problem } from '../../src/engine/errors'
import type { Destination, WriteFailure } from '../../src/engine/model/target'
import { IndexBuffer } from '../../src/engine/pipeline/write-queue'
import { Writer } from '../../src/engine/pipeline/writer'
import { systemClock } from '../../src/engine/util/clock'
import { Supervisor } from '../../src/engine/util/supervisor'

/** A writer whose requests stay open until the test answers them. */
function openWriter() {
  const requests: { bodies: (string | null)[]; answer(failures?: WriteFailure[]): void }[] = []
  const made: string[] = []
  const buffer = new IndexBuffer<null>({} as Destination)
  const writer = new Writer<null>({
    target: {
      write: (writes) =>
        new Promise((resolve) =>
          requests.push({ bodies: writes.map(({ body }) => body), answer: (failures = []) => resolve(failures) }),
        ),
    },
    versions: { next: () => 1, renew: async () => undefined },
    supervisor: new Supervisor(systemClock),
    settled: () => undefined,
  })
  const defer = (text: string) => ({
    id: 'a',
    deferredBytes: 500,
    get body() {
      made.push(text)
      return text
    },
  })
  const put = (...texts: (string | null)[]) => {
    for (const text of texts) writer.put(buffer, text === null ? { id: 'a', body: null } : defer(text), null, true)
    writer.flush()
  }
  return { writer, buffer, requests, made, put }
}

it('makes no body of a change that collapses', async () => {
  const { writer, requests, made, put } = openWriter()
  put('1', '2', null, '3', '4')
  expect([made, requests[0]!.bodies]).toEqual([['1', '4'], ['4']])
  requests[0]!.answer()
  await writer.barrier()
  expect(writer.pending).toEqual({ writes: 0, bytes: 0 })
})

it('keeps one id under two routings apart, and collapses each', () => {
  const { writer, buffer, requests } = openWriter()
  for (const body of ['old', 'new'])
    for (const routing of [undefined, 'x', 'y'])
      writer.put(buffer, { id: 'a', routing, body: body + routing }, null, true)
  writer.flush()
  expect(requests.map(({ bodies }) => bodies)).toEqual([['newundefined', 'newx', 'newy']])
})

it('holds back a row that keeps changing, until it is woken', () => {
  const { writer, requests, put } = openWriter()
  put(...Array.from({ length: 1000 }, (_, at) => String(at)))
  expect(requests).toEqual([])
  writer.wake()
  expect(requests.map(({ bodies }) => bodies)).toEqual([['999']])
})

it.each([
  [['2', '3'], '3'],
  [['2', '3', null], null],
])('retries with the newest of %j', async (later, newest) => {
  const { writer, requests, put } = openWriter()
  put('1')
  put(...later)
  requests[0]!.answer([{ ...problem('target-busy', 'Busy.'), at: 0 }])
  await vi.waitFor(() => expect(requests[1]?.bodies).toEqual([newest]), 30_000)
  requests[1]!.answer()
  await writer.barrier()
  expect(writer.pending).toEqual({ writes: 0, bytes: 0 })
})
