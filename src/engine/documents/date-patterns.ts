import { RuleError } from './rule-error'

/** A time to print. */
export interface Moment {
  /** `YYYY-MM-DD HH:MM:SS`, on the clock of `offset`. */
  wall: string
  /** The digits after the seconds' point. */
  fraction: string
  /** Minutes east of UTC. */
  offset: number
}

const NAMED: Record<string, string> = {
  year: 'yyyy',
  year_month: 'yyyy-MM',
  year_month_day: 'yyyy-MM-dd',
  date: 'yyyy-MM-dd',
  date_hour: "yyyy-MM-dd'T'HH",
  date_hour_minute: "yyyy-MM-dd'T'HH:mm",
  date_hour_minute_second: "yyyy-MM-dd'T'HH:mm:ss",
  date_hour_minute_second_millis: "yyyy-MM-dd'T'HH:mm:ss.SSS",
  date_hour_minute_second_fraction: "yyyy-MM-dd'T'HH:mm:ss.SSS",
  date_time: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
  date_time_no_millis: "yyyy-MM-dd'T'HH:mm:ssXXX",
  basic_date: 'yyyyMMdd',
  basic_date_time: "yyyyMMdd'T'HHmmss.SSSXX",
  basic_date_time_no_millis: "yyyyMMdd'T'HHmmssXX",
  hour_minute: 'HH:mm',
  hour_minute_second: 'HH:mm:ss',
  ordinal_date: 'yyyy-DDD',
}
const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

/** The pattern to write in, of a mapping's `format`; undefined where the default ISO form is what it asks for. */
export function effectiveFormat(format: string | undefined): string | undefined {
  const first = format?.split('||')[0]?.trim()
  if (!first || /^(strict_)?date_?optional_?time(_nanos)?$|^iso8601$/i.test(first)) return undefined
  return Object.hasOwn(NAMED, first.replace(/^strict_/, '')) ? NAMED[first.replace(/^strict_/, '')] : first
}

export function offsetText(offset: number, colon: string): string {
  const size = Math.abs(offset)
  return `${offset < 0 ? '-' : '+'}${pad(Math.floor(size / 60), 2)}${colon}${pad(size % 60, 2)}`
}

function pad(value: number, width: number): string {
  return String(value).padStart(width, '0')
}

type DatePrinter = (moment: Moment) => string

function letterPrinter(letter: string, width: number): DatePrinter | undefined {
  const part = (moment: Moment, from: number): number => Number(moment.wall.slice(from, from + 2))
  const digits =
    (from: number): DatePrinter =>
    (moment) =>
      pad(part(moment, from), width)
  const day = (moment: Moment): Date => new Date(moment.wall.slice(0, 10))
  const word = (name = ''): string => (width > 3 ? name : name.slice(0, 3))
  switch (letter) {
    case 'y':
    case 'u':
    case 'Y':
      return (moment) => moment.wall.slice(width === 2 ? 2 : 0, 4)
    case 'M':
      return width < 3 ? digits(5) : (moment) => word(MONTHS[part(moment, 5) - 1])
    case 'd':
      return digits(8)
    case 'D':
      return (moment) => pad((day(moment).getTime() - Date.parse(moment.wall.slice(0, 4))) / 86_400_000 + 1, width)
    case 'E':
      return (moment) => word(WEEKDAYS[day(moment).getUTCDay()])
    case 'H':
      return digits(11)
    case 'h':
      return (moment) => pad(part(moment, 11) % 12 || 12, width)
    case 'a':
      return (moment) => (part(moment, 11) < 12 ? 'AM' : 'PM')
    case 'm':
      return digits(14)
    case 's':
      return digits(17)
    case 'S':
      return (moment) => moment.fraction.padEnd(width, '0').slice(0, width)
    case 'X':
    case 'x':
    case 'Z': {
      const colon = width === 5 || (width === 3 && letter !== 'Z') ? ':' : ''
      const zulu = letter === 'X' || (letter === 'Z' && width === 5)
      return ({ offset }) => (zulu && offset === 0 ? 'Z' : offsetText(offset, colon))
    }
    default:
      return undefined
  }
}

type Mistake = [letters: RegExp, meaning: string, instead: string]

/** Letters of other pattern languages that Java reads as something else: what gives each away, and what to write. */
const MISTAKES: Mistake[] = [
  [/(?<=M.*)D+|D+(?=.*M)/, 'the day of the year', 'dd for the day of the month'],
  [/(?<=^[^Hh]*)m+(?=[^Hhs]*$)|(?<=[yd][-/.]?)m+(?=[-/.]?[dy])/, 'minutes', 'MM for the month'],
  [/(?<=[Hh]:?)M+/, 'the month', 'mm for minutes'],
  [/(?<=^[^a]*)h+(?=[^a]*$)/, 'the hour from 1 to 12', 'HH for the hour from 0 to 23, or add `a` for AM and PM'],
  [/(?<=m:?)S+/, 'a fraction of a second', 'ss for seconds'],
]

/** It is written as the year, but a search server reads it back as another date. */
const WEEK_YEAR: Mistake = [/Y+/, 'the year of the week', 'yyyy for the year']

const LONGEST_PATTERN = 200

function refuseLongPattern({ length }: string): void {
  if (length <= LONGEST_PATTERN) return
  throw new RuleError(`A date format may have ${LONGEST_PATTERN} characters.`, 'Shorten it.', LONGEST_PATTERN)
}

/** Throws for a pattern such as `YYYY-MM-DD`, which is valid but does not write the date that its author means. */
export function refuseMistakenLetters(pattern: string, readBack: boolean): void {
  if (pattern.startsWith('epoch_')) return
  refuseLongPattern(pattern)
  const letters = pattern.replace(/'[^']*'/g, (quoted) => ' '.repeat(quoted.length))
  const found = [...MISTAKES, ...(readBack ? [WEEK_YEAR] : [])]
    .flatMap(([mistake, meaning, instead]) => {
      const match = mistake.exec(letters)
      return match ? [{ at: match.index, says: `${match[0]} is ${meaning}`, instead }] : []
    })
    .sort((one, other) => one.at - other.at)
  if (found.length === 0) return
  const message = `In the date format "${pattern}", ${found.map(({ says }) => says).join(', and ')}.`
  throw new RuleError(message, `Write ${found.map(({ instead }) => instead).join(', and ')}.`, found[0]!.at)
}

/** Compiles one of Java's date patterns. Optional sections are always written. */
export function compilePattern(pattern: string): DatePrinter {
  refuseLongPattern(pattern)
  const printers: DatePrinter[] = []
  for (const match of pattern.matchAll(/'((?:[^']|'')*)'|([A-Za-z])\2*|[^[\]]/g)) {
    const [token, quoted, letter] = match
    const literal = quoted ? quoted.replaceAll("''", "'") : token === "''" ? "'" : token
    const printer = letter ? letterPrinter(letter, token.length) : () => literal
    if (!printer || token === "'") {
      const remedy = "Use epoch_millis, or a pattern of y M d D E H h a m s S X Z with other letters in 'quotes'."
      throw new RuleError(`The date format "${pattern}" cannot be written: see "${token}".`, remedy, match.index)
    }
    printers.push(printer)
  }
  return (moment) => printers.reduce((text, print) => text + print(moment), '')
}
