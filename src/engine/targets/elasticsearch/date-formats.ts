import type { Dialect } from './dialect'
import { DATE_TYPES, type Mapping, typeOf, walk } from './property'

/** The server's named formats that do not read every ISO date, as patterns. `strict_` makes no difference here. */
const NAMED: Record<string, string> = {
  date: 'yyyy-MM-dd',
  year_month_day: 'yyyy-MM-dd',
  year_month: 'yyyy-MM',
  year: 'yyyy',
  date_hour: "yyyy-MM-dd'T'HH",
  date_hour_minute: "yyyy-MM-dd'T'HH:mm",
  date_hour_minute_second: "yyyy-MM-dd'T'HH:mm:ss",
  date_hour_minute_second_millis: "yyyy-MM-dd'T'HH:mm:ss.SSS",
  date_hour_minute_second_fraction: "yyyy-MM-dd'T'HH:mm:ss.SSS",
  date_time: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
  date_time_no_millis: "yyyy-MM-dd'T'HH:mm:ssXXX",
  basic_date: 'yyyyMMdd',
  basic_date_time: "yyyyMMdd'T'HHmmss.SSSZ",
  basic_date_time_no_millis: "yyyyMMdd'T'HHmmssZ",
}

/** Replaces runs of pattern letters, and leaves quoted text alone. */
function respell(pattern: string, letters: Record<string, string>): string {
  return pattern.replace(/'[^']*'|([A-Za-z])\1*/g, (run) => letters[run] ?? run)
}

/** A task's patterns are java.time's. Joda spells offsets and years otherwise. */
export function serverFormat(pattern: string, dialect: Dialect): string {
  if (dialect.has('javaDates') || pattern.includes('_')) return pattern
  return respell(pattern, { XXX: 'ZZ', xxx: 'ZZ', ZZZZZ: 'ZZ', XX: 'Z', xx: 'Z', X: 'Z', uuuu: 'yyyy', uu: 'yy' })
}

/** The pattern to write each date field in, where ISO will not do. */
export function dateFormatsOf(mapping: Mapping, dialect: Dialect): Record<string, string> {
  const formats: [string, string][] = []
  for (const [path, property] of walk(mapping)) {
    const first = property.format?.split('||')[0]!.trim()
    if (!first || !DATE_TYPES.includes(typeOf(property)) || /optional_?time|^iso8601$/i.test(first)) continue
    const own = dialect.has('javaDates') ? first.replace(/^8/, '') : respell(first, { ZZ: 'XXX' })
    formats.push([path, NAMED[first.replace(/^strict_/, '')] ?? own])
  }
  return Object.fromEntries(formats)
}
