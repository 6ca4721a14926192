/** Each becomes a CSS variable of the same name. Every text colour has 4.5:1 against every surface and soft fill. */
export const LIGHT = {
  bg: '#f6f7f9',
  surface: '#ffffff',
  sunken: '#f0f2f5',
  hover: '#e9edf1',
  border: '#e1e5ea',
  'border-strong': '#c3cad3',
  text: '#161c24',
  'text-2': '#46515f',
  'text-3': '#5c6775',
  accent: '#0b6493',
  'accent-hover': '#08527a',
  'accent-soft': '#e4f1f9',
  'on-accent': '#ffffff',
  ok: '#12703f',
  'ok-soft': '#e2f5ea',
  warn: '#8a5300',
  'warn-soft': '#fdf1d8',
  danger: '#b9252b',
  'danger-soft': '#fdebeb',
  retry: '#6241c4',
  'retry-soft': '#efebfd',
  production: '#ad1d6b',
  'production-soft': '#fce9f3',
  shadow: '0 1px 2px rgb(22 28 36 / 5%)',
}

export type Palette = typeof LIGHT

export const DARK: Palette = {
  bg: '#0f1318',
  surface: '#171c23',
  sunken: '#12161c',
  hover: '#222932',
  border: '#272f39',
  'border-strong': '#3f4a58',
  text: '#e7ebf0',
  'text-2': '#b2bcc8',
  'text-3': '#939fad',
  accent: '#62bdee',
  'accent-hover': '#8ad0f5',
  'accent-soft': '#132b3b',
  'on-accent': '#07151f',
  ok: '#5bd08e',
  'ok-soft': '#132d21',
  warn: '#edb752',
  'warn-soft': '#32280f',
  danger: '#fb8a8a',
  'danger-soft': '#381b1e',
  retry: '#b5a1fb',
  'retry-soft': '#262142',
  production: '#f68cc2',
  'production-soft': '#371a2b',
  shadow: '0 1px 2px rgb(0 0 0 / 30%)',
}

/** A colour with a meaning. The `tone-*` classes set `--tone` and `--tone-soft` from it. */
export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'danger' | 'retry' | 'production'
