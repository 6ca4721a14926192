/**
 * Runs inside the sandbox before the user's code. It removes the clock, the local time zone and randomness, and
 * freezes every global, so that no row can leave anything behind for the next. It evaluates to a function that takes
 * the host's logger and gives the runner of one row.
 *
 * Numbers that a double would round cross the border as strings behind a marker, which no text of the row contains.
 */
export const PRELUDE = String.raw`(function (emit) {
  'use strict'
  const refuse = (what) => function () { throw new Error(what + ' is not available: a row must always give the same document') }
  Math.random = refuse('Math.random')

  const Clock = Date
  const parseIso = Clock.parse
  const parse = (text) => {
    const match = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text)
    return match ? parseIso(match[1] + 'T' + (match[2] ?? '00:00') + (match[3] ?? 'Z')) : NaN
  }
  function UtcDate(...parts) {
    if (!new.target || parts.length === 0) refuse('The current time')()
    const [only] = parts
    if (parts.length > 1) return new Clock(Clock.UTC(...parts))
    return new Clock(only instanceof Clock || typeof only === 'number' ? only : parse(only))
  }
  const dates = Clock.prototype
  globalThis.Date = dates.constructor = Object.assign(UtcDate, { prototype: dates, parse, UTC: Clock.UTC, now: refuse('Date.now') })
  for (const name of Object.getOwnPropertyNames(dates)) {
    if (/^[gs]etUTC/.test(name)) dates[name.replace('UTC', '')] = dates[name]
    if (/^to(Locale)?(Date|Time)?String$/.test(name)) dates[name] = dates.toISOString
  }
  dates.getTimezoneOffset = () => 0
  for (const name of ['getYear', 'setYear']) delete dates[name]
  for (const name of ['WeakRef', 'FinalizationRegistry', 'Atomics', 'SharedArrayBuffer', 'performance']) delete globalThis[name]

  class Digits {
    constructor(text) { this.text = text }
    valueOf() { return Number(this.text) }
    toString() { return this.text }
  }
  const isExact = (value) => typeof value === 'bigint' || value instanceof Digits
  const show = (value) => typeof value !== 'object' || value instanceof Error || isExact(value)
    ? String(value)
    : JSON.stringify(value, (_, member) => isExact(member) ? String(member) : member)
  const log = (...values) => { emit(values.map(show).join(' ')) }
  globalThis.console = { log, info: log, warn: log, error: log, debug: log }

  const seen = new Set()
  const freeze = (value) => {
    if (Object(value) !== value || seen.has(value)) return
    seen.add(value)
    Object.freeze(value)
    freeze(Object.getPrototypeOf(value))
    for (const key of Reflect.ownKeys(value)) {
      const { value: member, get, set } = Object.getOwnPropertyDescriptor(value, key)
      for (const part of [member, get, set]) freeze(part)
    }
  }
  const unnamed = [Digits, function* () {}, async () => {}, async function* () {}, ''.matchAll(/x/g)]
  for (const root of [globalThis, ...unnamed, ...[[], '', new Map(), new Set()].map((one) => one[Symbol.iterator]())]) freeze(root)

  return (load, text, origin, marker) => {
    const revive = (_, value) => {
      if (typeof value !== 'string' || !value.startsWith(marker)) return value
      const digits = value.slice(marker.length)
      return /^-?\d+$/.test(digits) ? BigInt(digits) : new Digits(digits)
    }
    const row = text.includes(marker) ? JSON.parse(text, revive) : JSON.parse(text)
    const transform = load()
    if (typeof transform !== 'function') throw new Error('The code is not a function, and defines none named transform')
    const result = transform(row, JSON.parse(origin))
    if (result === undefined) throw new Error('The function returned nothing; return the row, or null to drop it')
    const write = (document) => {
      if (Object.prototype.toString.call(document) !== '[object Object]') {
        throw new Error('The function must return an object, an array of objects, or null')
      }
      const { _id: id = null, ...fields } = document
      const body = JSON.stringify(fields, (_, value) => isExact(value) ? marker + String(value) : value)
      return JSON.stringify(id === null ? null : String(id)) + '\n' + body
    }
    if (!Array.isArray(result)) return result === null ? 'many' : 'one\n' + write(result)
    return ['many', ...result.map(write)].join('\n')
  }
})`
