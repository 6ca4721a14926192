import type { Path } from './file-fit'

export type Environment = Readonly<Record<string, string | undefined>>

/** `${NAME}`, or escaped as `$${NAME}`. */
export const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g

/** The variables that a text needs a value for. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].flatMap(([, escape, name]) => (escape ? [] : name!))
}

/** Replaces each `${NAME}`, and `$${NAME}` by `${NAME}`. Values are not searched again. */
export function expandVariables(text: string, env: Environment, onUnset: (name: string) => void): string {
  return text.replace(VARIABLE, (whole, escape: string, name: string) => {
    if (escape) return whole.slice(1)
    const value = Object.hasOwn(env, name) ? env[name] : undefined
    if (value === undefined) onUnset(name)
    return value ?? whole
  })
}

/** A name for a variable that Millrace adds, such as `SHOP_MAIN_SSH_PASSWORD`. */
export function variableName(...parts: string[]): string {
  const words = parts.join('_').replace(/([a-z])([A-Z])/g, '$1_$2')
  return words
    .replace(/\W+/g, '_')
    .replace(/^(?=\d)/, '_')
    .toUpperCase()
}

const END_KEYS = ['kind', 'existing', 'own']

/**
 * The keys that say which task this is and what it may do. Every process has to know them without the environment, so
 * a variable there is replaced when the file is read.
 */
export function isFixedAtReading(path: Path): boolean {
  const [first, second, third] = path.map(String)
  if (first === 'sources' || first === 'target') return END_KEYS.includes((first === 'target' ? second : third) ?? '')
  return path.length === 1 && ['version', 'name', 'mode', 'handOver', '$schema'].includes(first!)
}
