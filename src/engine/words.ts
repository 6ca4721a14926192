export const count = (value: number): string => Math.round(value).toLocaleString('en')

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`
