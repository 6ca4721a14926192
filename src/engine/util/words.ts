export const count = (value: number): string => Math.round(value).toLocaleString('en')

export const plural = (value: number, noun: string, nouns = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : nouns}`

const MOST_LISTED = 10

/** The first few of the names, each once. */
export function someOf(names: readonly string[]): string {
  const all = [...new Set(names)]
  const rest = all.length - MOST_LISTED
  return all.slice(0, MOST_LISTED).join(', ') + (rest > 0 ? ` and ${count(rest)} more` : '')
}
