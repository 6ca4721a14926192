import type { CompiledRule } from '../datasets/base-dataset'
import { namesOf, type Node } from '../datasets/tree'
import { isInteger } from '../documents/columns'
import { onlyMaps } from '../documents/fields'
import { fits } from '../documents/ids'
import { sparseRow } from '../documents/keys'
import { tableLabel, type Column } from '../model/table'
import type { FieldSpec, IndexSpec } from '../model/target'
import type { Rule, Task } from '../model/task'
import { mappingOfRules, settingsOfRules } from '../task/mapping'
import type { Group } from '../task/selection'

export function fieldSpecsOf(node: Node): FieldSpec[] {
  const embeds = node.embeds.map(({ name, many, spec, node: child }) => ({
    name,
    column: { name, kind: 'object' as const, sqlType: tableLabel(child.table), nullable: !many },
    options: {},
    inputs: namesOf(child.parent!.node.table, child.parent!.columns).map((column) => ({
      table: tableLabel(child.parent!.node.table),
      column,
    })),
    many,
    nested: spec.nested,
    children: fieldSpecsOf(child),
  }))
  return [...node.fields.map(({ spec }) => spec), ...embeds]
}

/** A column that holds the values of both, as far as their kinds allow. */
function widened(first: Column, other: Column): Column {
  const nullable = first.nullable || other.nullable
  if (first.kind !== other.kind) return { ...first, nullable }
  const most = (size: (column: Column) => number | undefined): number => Math.max(size(first) ?? 0, size(other) ?? 0)
  if (first.kind === 'decimal') {
    const scale = most((column) => column.scale)
    return { ...first, nullable, scale, precision: most(({ precision = 0, scale = 0 }) => precision - scale) + scale }
  }
  if (isInteger(first) && Boolean(first.unsigned) !== Boolean(other.unsigned)) {
    const bits = Math.min(
      64,
      most(({ bits = 64, unsigned }) => (unsigned ? bits * 2 : bits)),
    )
    return { ...(first.unsigned ? other : first), nullable, bits: bits > 32 ? 64 : bits }
  }
  const size = (column: Column): number => column.bits ?? column.length ?? column.scale ?? 0
  return { ...(size(other) > size(first) ? other : first), nullable }
}

/** The fields of several shards, by name. */
function merged(specs: readonly FieldSpec[]): FieldSpec[] {
  const byName = new Map<string, FieldSpec>()
  for (const spec of specs) {
    const known = byName.get(spec.name)
    if (!known) {
      byName.set(spec.name, { ...spec, inputs: [...spec.inputs] })
      continue
    }
    known.column = widened(known.column, spec.column)
    known.inputs.push(...spec.inputs)
    known.keyed ||= spec.keyed
    known.sample ??= spec.sample
    if (spec.children) known.children = merged([...(known.children ?? []), ...spec.children])
  }
  return [...byName.values()]
}

function keyOfIndex([compiledRule, ...others]: readonly CompiledRule[]): IndexSpec['key'] {
  const { trees, ids, code, maxIdBytes } = compiledRule!
  const scheme = ids?.[0]
  if (others.length > 0 || code || !scheme || scheme.prefix || scheme.suffix) return undefined
  const { computed } = scheme
  if (computed) {
    return {
      fields: computed.fields,
      parse: (id) => (fits(id, maxIdBytes) ? computed.text.parse(id) : undefined),
      format: (key) => computed.text.of(key),
    }
  }
  const { fields, table } = trees[0]!
  const names = scheme.inputs.map((input) => fields.find(({ at }) => at === input)?.spec.name)
  if (!scheme.parse || !names.every((name) => name !== undefined)) return undefined
  return {
    fields: names,
    parse: (id) => (fits(id, maxIdBytes) ? scheme.parse!(id) : undefined),
    format: (key) => scheme.of(sparseRow(table.columns.length, scheme.inputs, key)),
  }
}

export function rulesOf(task: Task, { members }: Group): Rule[] {
  return [...new Set(members.map(({ rule }) => rule))].map((rule) => task.tables[rule]!)
}

/** The entries of `fields` that say how to map what custom code makes. */
function madeFields(rules: readonly Rule[], known: readonly FieldSpec[]): FieldSpec[] {
  const used = new Set(known.map(({ options }) => options))
  const names = new Set(known.map(({ name }) => name))
  return rules
    .flatMap(({ fields = {} }) => Object.entries(fields))
    .filter(([name, options]) => onlyMaps(options) && !used.has(options) && names.size < names.add(name).size)
    .map(([name, options]) => {
      const column: Column = { name, kind: 'text', sqlType: 'text', nullable: true }
      return { name, column, options, inputs: [], untyped: true }
    })
}

export function indexSpecOf(
  task: Task,
  group: Group,
  compiledRules: readonly CompiledRule[],
  generation: number | undefined,
): IndexSpec {
  const rules = rulesOf(task, group)
  const fields = compiledRules.flatMap(({ trees }) => trees.flatMap(fieldSpecsOf))
  const open = compiledRules.some(({ code }) => code !== undefined)
  return {
    name: group.index,
    fields: [...merged(fields), ...(open ? madeFields(rules, fields) : [])],
    open,
    settings: settingsOfRules(task, rules),
    mapping: mappingOfRules(rules),
    family: rules.find(({ family }) => family !== undefined)?.family,
    key: keyOfIndex(compiledRules),
    lateWriteSeconds: task.limits?.lateWriteSeconds,
    generation,
  }
}
