import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { endOfResult, HEAD_BYTES, Packets } from '../../../src/engine/sources/mysql/sql/packets'

const LONGEST = 0xffffff

function framed(payloads: Uint8Array[]): Buffer {
  const parts: Uint8Array[] = []
  for (const payload of payloads) {
    for (let at = 0; at <= payload.length; at += LONGEST) {
      const part = payload.subarray(at, at + LONGEST)
      parts.push(Uint8Array.of(part.length, part.length >> 8, part.length >> 16, 7), part)
    }
  }
  return Buffer.concat(parts)
}

function* cut(bytes: Buffer, sizes: number[]): Generator<Buffer> {
  for (let at = 0, turn = 0; at < bytes.length;) yield bytes.subarray(at, (at += sizes[turn++ % sizes.length]!))
}

function read(payloads: Uint8Array[], sizes: number[], choice: 'skip' | 'expect' | 'nothing'): boolean[] {
  const right: boolean[] = []
  const packets = new Packets((bytes, start, end, skipped) => {
    const sent = payloads[right.length]!
    right.push(bytes.subarray(start, end).equals(skipped ? sent.subarray(0, HEAD_BYTES) : sent))
  })
  for (const chunk of cut(framed(payloads), sizes)) {
    packets.take(chunk)
    if (choice === 'skip') packets.skip()
    else if (choice === 'expect' && packets.head) packets.expect(payloads[right.length]!.length)
  }
  return right
}

const CHOICES = ['skip', 'expect', 'nothing'] as const
const sizes = fc.array(fc.integer({ min: 1, max: 150 }), { minLength: 1 })

it('gives the same packets however their bytes are cut', async () => {
  const payloads = fc.array(fc.uint8Array({ maxLength: 300, size: 'max' }))
  await fc.assert(
    fc.property(payloads, sizes, fc.constantFrom(...CHOICES), (sent, sizes, choice) => {
      expect(read(sent, sizes, choice)).toEqual(sent.map(() => true))
    }),
    { seed: 1 },
  )
})

it.each(CHOICES)('joins the parts of a long packet, also when the last is empty (%s)', (choice) => {
  const payloads = [LONGEST, LONGEST + 9, 3].map((length) => Buffer.alloc(length, 'abcdefg'))
  expect(read(payloads, [65_536, 3], choice)).toEqual([true, true, true])
})

it('finds the end of a result at its last byte, and not in a row that starts like it', async () => {
  const mark = Buffer.from([0xfe, 0, 0, 2, 0])
  const start = [Buffer.from([1]), Buffer.from('column'), mark, Buffer.alloc(200, 0xfe), Buffer.from([0])]
  await fc.assert(
    fc.property(sizes, fc.constantFrom(mark, Buffer.alloc(99, 0xff)), (sizes, last) => {
      const answers = [...cut(framed([...start, last]), sizes)].map(endOfResult())
      expect(answers.indexOf(true)).toBe(answers.length - 1)
    }),
    { seed: 1 },
  )
})
