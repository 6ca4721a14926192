/** The numbered index behind the alias `name`. */
export function generationName(name: string, generation: number): string {
  return `${name}-${String(generation).padStart(6, '0')}`
}
