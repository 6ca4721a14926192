import { fnv } from '../documents/hash'

const LEAST_BITS = 4
/** So that no table's ids can be made to collide. */
const SEED = (Math.random() * 2 ** 30) | 0

export interface Chained<Item> {
  readonly id: string
  /** These two belong to the table. */
  hash: number
  sibling: Item | undefined
}

export function hashOf(id: string): number {
  return Math.imul(fnv(id, SEED), 0x9e3779b1) >>> 2
}

/**
 * Items by id, chained through themselves. Every row of a load enters and leaves it. A `Map` used so keeps replacing
 * its table, and the old ones hold their items until a full collection, which costs a tenth of the engine's time.
 */
export class ById<Item extends Chained<Item>> {
  private bits = LEAST_BITS
  private chains: (Item | undefined)[] = this.emptyChains()
  private size = 0

  get(id: string, hash: number): Item | undefined {
    let item = this.chains[this.placeOf(hash)]
    while (item && (item.hash !== hash || item.id !== id)) item = item.sibling
    return item
  }

  /** No item may have its id. */
  add(item: Item): void {
    if (++this.size > this.chains.length / 2) this.resize(this.bits + 2)
    this.chain(item)
  }

  /** The item must be in the table. */
  remove(item: Item): void {
    const place = this.placeOf(item.hash)
    let before = this.chains[place]!
    if (before === item) this.chains[place] = item.sibling
    else {
      while (before.sibling !== item) before = before.sibling!
      before.sibling = item.sibling
    }
    item.sibling = undefined
    if (--this.size === 0 && this.bits > LEAST_BITS) this.resize(LEAST_BITS)
  }

  private placeOf(hash: number): number {
    return hash >>> (30 - this.bits)
  }

  private chain(item: Item): void {
    const place = this.placeOf(item.hash)
    item.sibling = this.chains[place]
    this.chains[place] = item
  }

  private resize(bits: number): void {
    const { chains } = this
    this.bits = bits
    this.chains = this.emptyChains()
    for (let item of chains) {
      while (item) {
        const { sibling } = item
        this.chain(item)
        item = sibling
      }
    }
    chains.fill(undefined)
  }

  private emptyChains(): (Item | undefined)[] {
    return new Array<Item | undefined>(1 << this.bits).fill(undefined)
  }
}
