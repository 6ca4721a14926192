export const count = (value: number): string => Math.round(value).toLocaleString('en')

export const plural = (value: number, noun: string, nouns = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : nouns}`
