import { effectiveFormat } from '../../documents/date-patterns'
import type { SearchDialect } from './dialect'
import { DATE_TYPES, type Mapping, typeOf, walk } from './property'

/** Replaces runs of pattern letters, and leaves quoted text alone. */
function respell(pattern: string, letters: Record<string, string>): string {
  return pattern.replace(/'[^']*'|([A-Za-z])\1*/g, (run) => letters[run] ?? run)
}

/** A task's patterns are java.time's. Joda spells offsets and years otherwise. */
export function serverFormat(pattern: string, dialect: SearchDialect): string {
  if (dialect.has('javaDates') || pattern.includes('_')) return pattern
  return respell(pattern, { XXX: 'ZZ', xxx: 'ZZ', ZZZZZ: 'ZZ', XX: 'Z', xx: 'Z', X: 'Z', uuuu: 'yyyy', uu: 'yy' })
}

/** The pattern to write each date field in, where ISO will not do. */
export function dateFormatsOf(mapping: Mapping, dialect: SearchDialect): Record<string, string> {
  const formats: [string, string][] = []
  for (const [path, property] of walk(mapping)) {
    const pattern = DATE_TYPES.includes(typeOf(property)) ? effectiveFormat(property.format) : undefined
    if (!pattern) continue
    // An 8 in front was how Elasticsearch 6 asked for java.time.
    formats.push([path, dialect.has('javaDates') ? pattern.replace(/^8/, '') : respell(pattern, { ZZ: 'XXX' })])
  }
  return Object.fromEntries(formats)
}
