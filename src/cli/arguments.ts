import { InvalidArgumentError } from 'commander'

function parts(text: string, pattern: RegExp, expected: string): string[] {
  const match = pattern.exec(text)
  if (!match) throw new InvalidArgumentError(`Give ${expected}.`)
  return match.slice(1)
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN
    if (value >= least && value <= most) return value
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`
    throw new InvalidArgumentError(`Give a whole number ${range}.`)
  }
}

export const port = whole(0, 65535)

/** For an option that may be repeated. */
export function several(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

export function listenAddress(text: string): { host: string; port: number } {
  const [host, number] = parts(text, /^(?:\[?(.+?)\]?:)?(\d+)$/, 'a port, or host:port')
  return { host: host ?? '127.0.0.1', port: port(number!) }
}

export function logPosition(text: string): { file: string; offset: number } {
  const [file, offset] = parts(text, /^(.+):(\d+)$/, 'a log file and an offset, such as binlog.000012:4711')
  return { file: file!, offset: Number(offset) }
}

export function sliceOf(text: string): { index: number; count: number } {
  const [index, count] = parts(text, /^(\d+)\/([1-9]\d*)$/, 'an index from 0 and a count, such as 0/4')
  return { index: whole(0, Number(count) - 1)(index!), count: Number(count) }
}
