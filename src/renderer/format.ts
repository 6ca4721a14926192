// The interface is in English, so numbers are too: a report that says 1.204 must not mean two things.
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 })
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' })
const day = new Intl.DateTimeFormat('en-GB', { weekday: 'short', day: 'numeric', month: 'short' })
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB']
const TIME_UNITS = [
  { name: 'd', seconds: 86_400 },
  { name: 'h', seconds: 3600 },
  { name: 'min', seconds: 60 },
  { name: 's', seconds: 1 },
]

export const formatCount = (count: number): string => whole.format(count)
export const formatCompact = (count: number): string => compact.format(count)
export const formatClock = (at: number): string => clock.format(at)
export const formatDay = (at: number): string => day.format(at)
export const formatTime = (at: number): string => `${formatDay(at)}, ${formatClock(at)}`

/** Rounds down, so that 100% is shown only when all is done. */
export const formatPercent = (share: number): string => `${Math.floor(share * 100)}%`

export function formatBytes(bytes: number): string {
  let unit = 0
  for (; bytes >= 999.5 && unit < BYTE_UNITS.length - 1; unit++) bytes /= 1000
  return `${unit > 0 && bytes < 9.95 ? bytes.toFixed(1) : Math.round(bytes)} ${BYTE_UNITS[unit]}`
}

/** The two largest units, such as `3 min 20 s`. */
export function formatDuration(seconds: number): string {
  const total = Math.max(0, Math.round(seconds))
  const first = TIME_UNITS.findIndex((unit) => total >= unit.seconds)
  const [large, small] = [TIME_UNITS[first], TIME_UNITS[first + 1]]
  if (!large) return '0 s'
  const head = `${Math.floor(total / large.seconds)} ${large.name}`
  const rest = small ? Math.floor((total % large.seconds) / small.seconds) : 0
  return rest ? `${head} ${rest} ${small?.name}` : head
}

export function formatLag(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`
  return ms < 9950 ? `${(ms / 1000).toFixed(1)} s` : formatDuration(ms / 1000)
}

export function formatAgo(at: number, now: number): string {
  const seconds = (now - at) / 1000
  if (seconds < 3) return 'just now'
  return `${formatDuration(seconds < 60 ? seconds : seconds - (seconds % 60))} ago`
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`
}
