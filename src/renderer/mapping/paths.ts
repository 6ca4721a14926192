/** The keys that lead to a value inside a task or a rule. */
export type Path = readonly (string | number)[]

type Container = Record<string | number, unknown>

export function getIn(root: unknown, path: Path): unknown {
  let value = root
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined
    value = (value as Container)[key]
  }
  return value
}

/**
 * A copy with one value changed, sharing all else. `undefined` removes the key or the element, and with it any
 * container that is left empty, so that setting an option and clearing it again gives back the same task file.
 */
export function setIn<T>(root: T, path: Path, value: unknown): T {
  const [key, ...rest] = path
  if (key === undefined) return value as T
  let child = rest.length ? setIn(getIn(root, [key]), rest, value) : value
  if (rest.length && value === undefined && typeof key === 'string' && Object.keys(child as object).length === 0) {
    child = undefined
  }
  if (typeof key === 'number') {
    const list = (root ?? []) as unknown[]
    return (child === undefined ? list.toSpliced(key, 1) : list.toSpliced(key, 1, child)) as T
  }
  if (child !== undefined) return { ...root, [key]: child }
  const { [key]: _removed, ...others } = (root ?? {}) as Container
  return others as T
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, at) => path[at] === key)
}

/** What an input gives, as a task file holds it: a blank text or an empty list is no key at all. */
export function orUnset<T>(value: T | null | undefined): T | undefined {
  if (value === null || (typeof value === 'string' && !value.trim())) return undefined
  return Array.isArray(value) && value.length === 0 ? undefined : value
}

/** `wanted`, or the first of `wanted_2`, `wanted_3`, … that is free. */
export function freeName(wanted: string, taken: Iterable<string>): string {
  const used = new Set(taken)
  let name = wanted
  for (let n = 2; used.has(name); n++) name = `${wanted}_${n}`
  return name
}
