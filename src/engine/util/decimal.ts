/** The number `unscaled / 10^scale`, as Java's BigDecimal holds it. */
export interface BigDecimal {
  unscaled: bigint
  scale: number
}

/** Above any double's exponent. It stops a few bytes from standing for a billion digits. */
export const MAX_SCALE = 1000

export function parseDecimal(text: string): BigDecimal | undefined {
  const [, whole, fraction = '', exponent = '0'] = /^([+-]?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/.exec(text) ?? []
  const scale = fraction.length - Number(exponent)
  if (whole === undefined || whole.length > MAX_SCALE || Math.abs(scale) > MAX_SCALE) return undefined
  return { unscaled: BigInt(whole + fraction), scale }
}

/** Without an exponent, and with `scale` digits after the point. */
export function decimalText({ unscaled, scale }: BigDecimal): string {
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale))
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}
