export const FIRST_PAGE_ROWS = 16

/** How many rows to ask for next, so that an answer holds about a megabyte. It grows at most eightfold. */
export function nextPageRows(rows: number, bytes: number): number {
  return Math.max(1, Math.min(5000, rows * 8, Math.floor((rows * 2 ** 20) / Math.max(bytes, 1))))
}
