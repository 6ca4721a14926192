/** What one read may hold in memory, with all that it looks up and the documents that it makes. */
const BYTES = 12 << 20

/** A read needs more than its budget. The caller asks for less. */
export class BudgetExceeded extends Error {}

/** Bounds the memory of a read while it arrives, since nothing tells its size before. */
export class ByteBudget {
  // Private at run time too: a question that is remembered by its arguments is the same whatever has been spent.
  #spent = 0

  /** The part that has been spent. Above 1, the read must stop. */
  get used(): number {
    return this.#spent / BYTES
  }

  covers(bytes: number): boolean {
    return this.#spent + bytes <= BYTES
  }

  /** Gives whether there was enough. */
  spend(bytes: number): boolean {
    return (this.#spent += bytes) <= BYTES
  }
}

/** What rows take in memory: their text as cells and again in documents, and an array for each. */
export function weightOf(textBytes: number, rows: number, columns: number): number {
  return 2 * textBytes + rows * (64 + 8 * columns)
}
