import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { cellPrinter, documentPrinter, unitsOf } from '../../../src/engine/documents/printer'

const unit = fc.oneof(
  fc.constantFrom('a', ' ', '"', '\\', '\n', '\0', '\x7f', 'é', '中', '😀', '\ud83d', '\ude00'),
  fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
)
/** Of every length around the one at which the printer sets text aside. */
const text = fc.oneof(
  fc.string({ unit, maxLength: 12 }),
  fc.tuple(unit, fc.integer({ min: 240, max: 270 })).map(([character, times]) => character.repeat(times)),
)
const whole = fc.oneof(fc.nat(), fc.constantFrom(0, 9, 10, 99, 100, 999_999_999, 1e9, 2 ** 31 - 1))

/** A call, and the text that it should add. */
const piece = fc.oneof(
  text.map((value) => [(out) => out.raw(value), value]),
  text.map((value) => [(out) => out.raw(`<${value}>`, 1, value.length + 1), value]),
  text.map((value) => [(out) => out.fixed(unitsOf(value)), value]),
  text.map((value) => [(out) => out.quoted(value), JSON.stringify(value)]),
  fc
    .oneof(text, fc.uint8Array())
    .map((value) => Buffer.from(value))
    .map((bytes) => [
      (out) => out.quotedBytes(Buffer.concat([Buffer.of(0xc3), bytes, Buffer.of(0xa9)]), 1, bytes.length + 1),
      JSON.stringify(bytes.toString()),
    ]),
  fc.oneof(whole, fc.maxSafeInteger(), fc.double()).map((value) => [(out) => out.number(value), `${value}`]),
  fc
    .tuple(whole, fc.nat(9))
    .map(([value, least]) => [(out) => out.digits(value, least), `${value}`.padStart(least, '0')]),
)

it('prints what joining would, however long, beside another printer and after a text that was left open', async () => {
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 150, size: 'max' }), (pieces) => {
      const printers = [documentPrinter, cellPrinter].map((out) => out.raw('left'.repeat(100)).raw('open').begin())
      for (const [print] of pieces) printers.forEach(print)
      const joined = pieces.map(([, added]) => added).join('')
      expect(printers.map((out) => out.text())).toEqual([joined, joined])
    }),
    { seed: 8, numRuns: 200 },
  )
})

it('keeps two texts apart as both outgrow their room', () => {
  documentPrinter.begin()
  cellPrinter.begin()
  for (let n = 0; n < 100; n++) {
    documentPrinter.quoted('"'.repeat(256))
    cellPrinter.raw('b'.repeat(255))
  }
  expect(documentPrinter.text()).toBe(JSON.stringify('"'.repeat(256)).repeat(100))
  expect(cellPrinter.text()).toBe('b'.repeat(25_500))
})
