import { expect, it } from 'vitest'
import { zoneOf } from '../../../src/engine/documents/zones'
import { zoneWith } from '../../../src/engine/sources/mysql/sql/time-zone'

const year = Array.from({ length: 53 }, (_, weeks) => Date.UTC(2025, 6, 1) - weeks * 7 * 86_400_000)
const offsetsOf = (zone: string) => year.map((instant) => zoneOf(zone).offsetAt(instant))

it.each([
  [['SYSTEM', 'UTC'], 'UTC', undefined],
  [['SYSTEM', 'CST'], 'Asia/Shanghai', '+08:00'],
  [['-03:30', 'UTC'], '-03:30', '-03:30'],
  [['Europe/London', 'UTC'], 'Europe/London', 'Europe/London'],
  [['+05:30', 'Asia/Tokyo'], '+05:30', '+05:30'],
])('names the zone of a server that says %j and keeps the time of %s', (names, real, zone) => {
  expect(zoneWith(names, year, offsetsOf(real))).toBe(zone)
})

it('finds a zone with the same summer time where the server gives no name', () => {
  const chicago = offsetsOf('America/Chicago')
  expect(offsetsOf(zoneWith(['SYSTEM', 'CST'], year, chicago)!)).toEqual(chicago)
})
