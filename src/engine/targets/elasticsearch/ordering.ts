/**
 * A TIME is no time of day, and no number type holds 65 digits, so both are keywords. These normalizers rewrite the
 * indexed terms and the terms of a query, so that text order is the order of the values. `_source` is not touched.
 */
export const ORDERED_TIME = 'millrace_time'
export const ORDERED_NUMBER = 'millrace_number'

/** The most digits of a DECIMAL. */
const DIGITS = 65

const STEPS: Record<string, [pattern: string, replacement: string]> = {
  // 1.50 is 1.5, and 1.0 is 1.
  fraction: ['\\.0+$|(?<=\\.\\d{0,29}[1-9])0+$', ''],
  short_hours: ['^(-?)(\\d:)', '$1\\0$2'],
  // @ sorts after every digit, and before the letters that stand for the digits of a negative value.
  long_hours: ['^(-?)(\\d{3}:)', '$1@$2'],
  pad: ['^(-?)(\\d)', `$1\\${'0'.repeat(DIGITS - 1)}$2`],
  cut: [`^(-?)0*(\\d{${DIGITS}})(?!\\d)`, '$1$2'],
  // A negative value sorts backwards. It gets a table of opposites, each digit is looked up there, and the table goes.
  table: ['^-.*', '$0~0j1i2h3g4f5e6d7c8b9a'],
  invert: ['(\\d)(?=[^~]*~(?:..)*?\\1(.))', '$2'],
  untable: ['~.+', '~'],
}

const normalizer = (...steps: string[]): object => ({
  type: 'custom',
  char_filter: ['fraction', ...steps, 'table', 'invert', 'untable'].map((step) => `millrace_${step}`),
})

export const ORDERING = {
  char_filter: Object.fromEntries(
    Object.entries(STEPS).map(([step, [pattern, replacement]]) => [
      `millrace_${step}`,
      { type: 'pattern_replace', pattern, replacement },
    ]),
  ),
  normalizer: { [ORDERED_TIME]: normalizer('short_hours', 'long_hours'), [ORDERED_NUMBER]: normalizer('pad', 'cut') },
}
