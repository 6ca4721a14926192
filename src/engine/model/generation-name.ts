/** The generation of a live index that has no number. During a rebuild, that generation's name is an alias of it. */
export const ORIGINAL = 0

/** The numbered index behind the alias `name`. */
export function generationName(name: string, generation: number): string {
  return `${name}-${String(generation).padStart(6, '0')}`
}

/** The alias of which this would be a generation. Any other name is given back. */
export const withoutGeneration = (name: string): string => name.replace(/-\d{6}$/, '')
