import type { DraftTask, Rule, SourceSpec } from '../../engine/api'

const listed = (names: string[]): Rule['source'] => (names.length === 1 ? names[0] : names)

/** Sets a source's connection, or removes the source with the rules that read only it. */
export function withSource(task: DraftTask, name: string, spec: SourceSpec | undefined): DraftTask {
  const { [name]: before, ...others } = task.sources
  const known = Object.keys(others)
  if (spec) {
    // A rule without `source` reads every source, so a new one would silently join the tables chosen so far.
    const pinned = (rule: Rule): Rule => (rule.source ? rule : { ...rule, source: listed(known) })
    const tables = before || known.length === 0 ? task.tables : task.tables.map(pinned)
    return { ...task, sources: { ...task.sources, [name]: spec }, tables }
  }
  const tables = task.tables.flatMap((rule) => {
    const left = [rule.source ?? []].flat().filter((source) => source !== name)
    return !rule.source ? [rule] : left.length ? [{ ...rule, source: listed(left) }] : []
  })
  return { ...task, sources: others, tables }
}

export function withSourceRenamed(task: DraftTask, from: string, to: string): DraftTask {
  const renamed = (name: string): string => (name === from ? to : name)
  return {
    ...task,
    sources: Object.fromEntries(Object.entries(task.sources).map(([name, spec]) => [renamed(name), spec])),
    tables: task.tables.map((rule) =>
      rule.source ? { ...rule, source: listed([rule.source].flat().map(renamed)) } : rule,
    ),
  }
}
