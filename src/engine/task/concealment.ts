// In a rebuild each generation has its own definition. What an edit removes or masks has to leave both.
import { isDeepStrictEqual as equal } from 'node:util'
import { parseTemplate, type Term } from '../documents/expression-syntax'
import type { Embed, FieldOptions, Rule } from '../model/task'
import { parsePattern } from './patterns'
import { VARIABLE } from './variable-syntax'

type Block = Pick<Rule, 'include' | 'exclude' | 'fields' | 'embed'>

/** These leave all of their arguments readable in the result. */
const REVEALING = /^(concat|concat_ws|concatenate|default|coalesce|lower|upper|trim|number|split|join|items)$/i
const MAPPING_OPTIONS = ['type', 'index', 'analyzer', 'keyword', 'format', 'holds']

const lists = (names: readonly string[] | undefined, name: string): boolean =>
  names?.some((one) => one.toLowerCase() === name.toLowerCase()) ?? false

const defined = <T extends object>(value: T): T =>
  Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as T

const withoutVariables = (text: string): string => text.replace(VARIABLE, '0')

const termsIn = (term: Term): Term[] => [term, ...('terms' in term ? term.terms.flatMap(termsIn) : [])]

/** Undefined for an expression with a fault. */
function termsOf(value: string): Term[] | undefined {
  try {
    return termsIn(parseTemplate(withoutVariables(value)))
  } catch {
    return undefined
  }
}

const columnsOf = (value: string): string[] =>
  termsOf(value)?.flatMap((term) => (term.kind === 'name' ? term.name : [])) ?? []

/** Whether `now` may show less of a row than `was`. Another salt does not. */
function showsLess(was: string, now: string): boolean {
  if (withoutVariables(was) === withoutVariables(now)) return false
  const drops = (term: Term): boolean =>
    term.kind === 'call' ? !REVEALING.test(term.name) : term.kind === 'operation' && term.operator !== 'list'
  return (termsOf(now)?.some(drops) ?? true) || columnsOf(was).some((column) => !lists(columnsOf(now), column))
}

const copies = ({ include, exclude }: Block, column: string): boolean =>
  !lists(exclude, column) && (!include || lists(include, column))

function concealedColumns(own: Block, before: Block, after: Block): Pick<Block, 'include' | 'exclude'> {
  const lost = (column: string): boolean => copies(before, column) && !copies(after, column)
  const include = own.include?.filter((column) => !lost(column)) ?? (before.include ? undefined : after.include)
  const gone = [...(after.exclude ?? []), ...(before.include ?? [])].filter(
    (column) => lost(column) && copies({ ...own, include }, column),
  )
  return { include, exclude: gone.length > 0 ? [...new Set([...(own.exclude ?? []), ...gone])] : own.exclude }
}

function concealedFields(own: Block, before: Block, after: Block): Block['fields'] {
  const [fields, earlier, later] = [own, before, after].map((block) => new Map(Object.entries(block.fields ?? {})))
  for (const key of new Set([...fields!.keys(), ...later!.keys()])) {
    const [kept, was, now] = [fields, earlier, later].map((one) => one!.get(key))
    if (now?.omit) {
      if (!was?.omit) fields!.set(key, { ...(kept ?? now), omit: true })
    } else if (now?.value !== undefined) {
      if (showsLess(was?.value ?? key, now.value))
        fields!.set(key, defined({ ...(kept ?? { name: now.name }), value: now.value }))
    } else if (kept?.value !== undefined) {
      const read = columnsOf(kept.value)
      // Without its entry a masked column is copied as it is, and this generation keeps the mask.
      const unmasked = read.length > 0 && read.every((column) => lists([key], column)) && copies(after, key)
      const lost = was?.value !== undefined || read.some((column) => copies(before, column) && !copies(after, column))
      if (lost && !unmasked) fields!.set(key, { ...kept, omit: true })
    }
  }
  return fields!.size > 0 ? Object.fromEntries(fields!) : own.fields
}

function concealedEmbeds(own: Block, before: Block, after: Block): Block['embed'] {
  const embeds = own.embed?.flatMap((embed) => {
    const among = ({ embed: others = [] }: Block): Embed | undefined =>
      others.find(({ as, from }) => as === embed.as && from === embed.from) ??
      others.find(({ from, match }) => from === embed.from && equal(match, embed.match))
    const [was, now] = [among(before), among(after)]
    return !was ? [embed] : now ? [concealedBlock(embed, was, now)] : []
  })
  return embeds?.length === 0 && own.embed!.length > 0 ? undefined : embeds
}

function concealedBlock<Own extends Block>(own: Own, before: Block, after: Block): Own {
  return defined({
    ...own,
    ...concealedColumns(own, before, after),
    fields: concealedFields(own, before, after),
    embed: concealedEmbeds(own, before, after),
  })
}

/** The fields of `after`, mapped as in `own`. */
function mappedAs(own: Block, after: Block): Block['fields'] {
  const part = (options: FieldOptions | undefined, mapping: boolean): FieldOptions =>
    Object.fromEntries(Object.entries(options ?? {}).filter(([name]) => MAPPING_OPTIONS.includes(name) === mapping))
  const entries = Object.entries(after.fields ?? {})
    .map(([key, options]) => [key, { ...part(options, false), ...part(own.fields?.[key], true) }] as const)
    .filter(([, options]) => Object.keys(options).length > 0)
  const others = Object.entries(own.fields ?? {}).filter(
    ([key, { value }]) => value === undefined && !entries.some(([taken]) => taken === key),
  )
  const all = [...entries, ...others.map(([key, options]) => [key, part(options, true)] as const)]
  return all.length > 0 ? Object.fromEntries(all.filter(([, options]) => Object.keys(options).length > 0)) : undefined
}

const idText = ({ id }: Rule): string =>
  Array.isArray(id) ? id.map((name) => `{{ \`${name}\` }}`).join('') : (id ?? '')

function concealedRule(own: Rule, before: Rule, after: Rule): Rule {
  // Nothing tells what new code or a new query hides, so it makes the documents of both generations.
  if (before.code !== after.code || !equal(before.querySql, after.querySql)) {
    const { from, source, except, to, mapping, settings } = own
    return defined({ ...after, from, source, except, to, mapping, settings, fields: mappedAs(own, after) })
  }
  const cells = before.cells?.select === after.cells?.select ? own.cells : after.cells
  const hidden = before.id !== undefined && showsLess(idText(before), idText(after))
  const masked = before.id === undefined && typeof after.id === 'string' && showsLess('{{ 0 }}', after.id)
  return defined({ ...concealedBlock(own, before, after), cells, id: hidden || masked ? after.id : own.id })
}

/** Whether `wide` takes every table that `narrow` names. */
function covers(wide: Rule, narrow: Rule): boolean {
  if (wide.from === narrow.from) return true
  if (wide.from === undefined || narrow.from === undefined) return false
  try {
    // A wildcard matches the NUL that stands for another.
    const table = parsePattern(narrow.from === '*' ? '\0.\0' : narrow.from.replaceAll('*', '\0')).literal!
    return parsePattern(wide.from).matches(table)
  } catch {
    return false
  }
}

/** The rule among `others` that makes the same choice of tables as `rule` does among `own`. */
function twinOf(rule: Rule, own: readonly Rule[], others: readonly Rule[]): Rule | undefined {
  const alike = ({ from, to, source }: Rule): boolean => equal([from, to, source], [rule.from, rule.to, rule.source])
  return others.filter(alike)[own.filter(alike).indexOf(rule)]
}

/**
 * The rules of one generation of `index`, without what the edit from `before` to `after` removes or masks. All else
 * stays, so that the documents go on fitting that generation and its readers.
 */
export function concealedRules(own: Rule[], before: Rule[], after: Rule[], index: string): Rule[] {
  /** The rules of `others` that take the tables of `rule` into its index. */
  const counterparts = (rule: Rule, among: Rule[], others: Rule[]): Rule[] => {
    const twin = twinOf(rule, among, others)
    const taking = others.filter((other) => (other.to ?? index) === (rule.to ?? index) && covers(other, rule))
    const named = taking.filter(({ from }) => from === rule.from)
    return twin ? [twin] : named.length > 0 ? named : taking.slice(0, 1)
  }
  const kept = own.map((rule) => {
    const [was = rule] = counterparts(rule, own, before)
    return counterparts(rule, own, after).reduce((result, now) => concealedRule(result, was, now), rule)
  })
  // An edit of one table of a pattern gives that table a rule of its own.
  const split = after.flatMap((now) => {
    const [wide] = counterparts(now, after, own)
    if (!wide || wide.from === now.from) return []
    const [was = wide] = counterparts(now, after, before)
    const rule = concealedRule(wide, was, now)
    const { from, source, except, to } = now
    return equal(rule, defined(wide)) ? [] : [defined({ ...rule, from, source, except, to })]
  })
  return [...split, ...kept]
}
