const SMALLEST_NORMAL_FLOAT = 2 ** -126

/** The shortest number that reads back to the same 32-bit float. */
export function shortestFloat(stored: number): number {
  if (stored === 0) return 0
  // A float times a power of ten up to the twelfth is exact in a double, so most need no detour through text.
  const size = Math.abs(stored)
  for (let unit = 1; size < 1e6 && unit <= 1e12; unit *= 10) {
    const short = Math.round(size * unit) / unit
    if (Math.fround(short) === size) return stored < 0 ? -short : short
  }
  // Up to six digits always survive a normal float, so rounding to six finds any shorter form too.
  for (let digits = Math.abs(stored) < SMALLEST_NORMAL_FLOAT ? 1 : 6; digits <= 9; digits++) {
    const short = Number(stored.toPrecision(digits))
    if (Math.fround(short) === stored) return short
  }
  return stored
}
