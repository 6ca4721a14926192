/** A deep copy without Vue proxies, which cannot cross a MessagePort, and without keys that are undefined. */
export function plain<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value))
}
