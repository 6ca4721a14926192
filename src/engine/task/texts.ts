import type { z } from 'zod'
import { type Task, taskSchema } from '../model/task'
import { type Expand, Coercer, type SchemaFault, type Path } from './file-fit'
import type { Tree } from './file-tree'
import { isSecretPath } from './secrets'
import { isFixedAtReading } from './variable-syntax'

export type { Expand }

/** A secret keeps its `${NAME}` until a connection needs it. In code, `${…}` is JavaScript. */
export function takesVariables(path: Path): boolean {
  return !isSecretPath(path) && !(path[0] === 'tables' && path[2] === 'code') && path[0] !== 'folder'
}

function treeOf(value: unknown): Tree {
  if (Array.isArray(value)) return { kind: 'list', at: 0, items: value.map(treeOf) }
  if (typeof value !== 'object' || value === null) return { kind: 'scalar', at: 0, value, text: String(value) }
  const entries = Object.entries(value).filter(([, member]) => member !== undefined)
  return { kind: 'map', at: 0, entries: entries.map(([key, member]) => ({ key, at: 0, value: treeOf(member) })) }
}

/**
 * Changes each text of a saved task that may hold a variable, or of a part of one. The result is read as a file is,
 * so that `3306` in place of `${PORT}` is a number.
 */
export function mapTexts<T>(task: T, change: Expand, onSchemaFault?: (schemaFault: SchemaFault) => void): T {
  const coercer = new Coercer((text, path, fail) =>
    takesVariables(path) && !isFixedAtReading(path) ? change(text, path, fail) : text,
  )
  const changed = coercer.fit(treeOf(task), taskSchema, []) as T
  if (onSchemaFault) coercer.schemaFaults.forEach(onSchemaFault)
  return changed
}

function setAt(root: unknown, path: Path, value: unknown): void {
  const home = path.slice(0, -1).reduce((held, step) => Reflect.get(Object(held), step), root)
  Reflect.set(Object(home), path.at(-1)!, value)
}

/** As `taskSchema.safeParse`, but a variable may stand for a number, a switch or a choice, whatever its type says. */
export function parseTask(value: unknown): z.ZodSafeParseResult<Task> {
  const options = { reportInput: true }
  const parsed = taskSchema.safeParse(value, options)
  if (parsed.success || !JSON.stringify(value)?.includes('${')) return parsed
  const coercer = new Coercer((text) => text)
  coercer.fit(treeOf(value), taskSchema, [])
  const copy = structuredClone(value)
  for (const { path, standIn } of coercer.unfilled) setAt(copy, path, standIn)
  const again = taskSchema.safeParse(copy, options)
  if (again.success) for (const { path, text } of coercer.unfilled) setAt(again.data, path, text)
  return again
}
