import type { ColumnKind } from '../../model/table'
import type { FieldSpec } from '../../model/target'
import type { MappingObject } from '../../task/mapping'
import type { Property } from './property'

type Patterns = string | string[]

interface DynamicTemplate {
  match_mapping_type?: Patterns
  unmatch_mapping_type?: Patterns
  match?: Patterns
  unmatch?: Patterns
  path_match?: Patterns
  path_unmatch?: Patterns
  match_pattern?: string
  mapping?: Property
}

/** What the server takes a column's values for, where that does not depend on the row. */
const DETECTED: Partial<Record<ColumnKind, string>> = {
  ...{ integer: 'long', year: 'long', bit: 'long', decimal: 'double', float: 'double', double: 'double' },
  ...{ text: 'string', enum: 'string', set: 'string', time: 'string', binary: 'string' },
  ...{ date: 'date', datetime: 'date', timestamp: 'date' },
}
const GUESSED: Record<string, string> = { string: 'text', double: 'float' }

/** `*` stands for any text. */
export function matchesPattern(pattern: string, name: string): boolean {
  const escaped = (part: string): string => part.replace(/\W/g, '\\$&')
  return new RegExp(`^${pattern.split('*').map(escaped).join('.*')}$`, 's').test(name)
}

function matchesRegex(pattern: string, name: string): boolean {
  try {
    return new RegExp(`^(?:${pattern})$`).test(name)
  } catch {
    // Java knows syntax that JavaScript does not.
    return false
  }
}

/** What the server would make of the field. It applies dynamic templates only to fields that a mapping leaves out. */
export function templatedProperty(
  templates: MappingObject[] | undefined,
  field: FieldSpec,
  path: string,
): Property | undefined {
  const { kind, bits, scale } = field.column
  const detected = kind === 'bit' && bits === 1 ? 'boolean' : kind === 'decimal' && !scale ? 'long' : DETECTED[kind]
  if (!templates || !detected || field.untyped) return undefined
  const entries = templates.flatMap((one) => Object.entries(one) as [string, DynamicTemplate][])
  const [, template] =
    entries.find(([name, template]) => {
      const test = template.match_pattern === 'regex' ? matchesRegex : matchesPattern
      const passes = (
        wanted: Patterns | undefined,
        unwanted: Patterns | undefined,
        text: string,
        by = test,
      ): boolean => {
        const any = (patterns: Patterns): boolean => [patterns].flat().some((pattern) => by(pattern, text))
        return (wanted === undefined || any(wanted)) && !any(unwanted ?? [])
      }
      return (
        !name.startsWith('millrace_') &&
        passes(template.match_mapping_type, template.unmatch_mapping_type, detected, matchesPattern) &&
        passes(template.match, template.unmatch, field.name) &&
        passes(template.path_match, template.path_unmatch, path)
      )
    }) ?? []
  if (!template?.mapping) return undefined
  const type = GUESSED[detected] ?? detected
  const text = JSON.stringify(template.mapping)
    .replaceAll('{dynamic_type}', type)
    .replaceAll('{name}', () => JSON.stringify(field.name).slice(1, -1))
  return { type, ...(JSON.parse(text) as Property) }
}
