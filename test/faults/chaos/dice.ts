import { createHash } from 'node:crypto'

/** Seeded choices. Each purpose has its own dice, so that timing changes none of the sequences. */
export class Dice {
  private rolls = 0

  constructor(private readonly seed: string) {}

  /** From 0 up to, but not including, `limit`. */
  below(limit: number): number {
    return createHash('sha256').update(`${this.seed} ${this.rolls++}`).digest().readUInt32LE() % limit
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!
  }
}
