import { expect } from 'vitest'
import type { Dice } from './dice'
import { IDS, PLAIN_ROWS } from './shop'

/** Duplicate key, missing parent, deadlock, lock time-out, and a table that is being created or altered. */
const EXPECTED_ERRORS = [1062, 1452, 1213, 1205, 1305, 1146, 1412]
const TABLES = ['plain', 'named', 'filtered', 'shard', 'left_half', 'right_half', 'maker', 'product', 'part']

/** Waits for one of the workload's statements. */
export async function attempt(running: Promise<unknown>, sql: string): Promise<void> {
  await running.catch((error: { errno: number }) =>
    expect(EXPECTED_ERRORS, `${error} in ${sql}`).toContain(error.errno),
  )
}

/** Random writes and DDL for the shop. Some fail, on a duplicate key or a missing parent, and that is part of it. */
export class Workload {
  private readonly shards = ['shard_0', 'shard_1']
  private extraColumn?: string
  private serial = 0

  constructor(
    private readonly dice: Dice,
    private readonly tables = TABLES,
  ) {}

  /** Statements for one session, in order. */
  writes(): string[] {
    const { dice } = this
    const some = (): string[] => Array.from({ length: 1 + dice.below(4) }, () => this.write())
    const roll = dice.below(100)
    if (roll < 20) return ['BEGIN', ...some(), 'SAVEPOINT s', ...some(), dice.pick(['DO 0', 'ROLLBACK TO s']), 'COMMIT']
    if (roll < 25) return ['BEGIN', ...some(), 'ROLLBACK']
    if (roll < 35) return ["SET binlog_row_image = 'MINIMAL'", ...some(), "SET binlog_row_image = 'FULL'"]
    if (roll < 36) return ["SET binlog_format = 'STATEMENT'", this.write(), "SET binlog_format = 'ROW'"]
    return [this.write()]
  }

  ddl(): string[] {
    const { dice, shards } = this
    const name = `x${++this.serial}`
    switch (dice.below(6)) {
      case 0:
      case 1: {
        const dropped = this.extraColumn
        this.extraColumn = dropped ? undefined : name
        return [
          `ALTER TABLE plain ${dropped ? `DROP ${dropped}` : `ADD ${name} INT DEFAULT ${dice.below(9)} AFTER id`}`,
        ]
      }
      case 2:
        return [`TRUNCATE ${dice.pick([...shards, 'filtered', 'right_half', 'part'])}`]
      case 3: {
        const table = dice.pick(['filtered', 'left_half', 'named'])
        return [
          `CREATE TABLE ${name} LIKE ${table}`,
          `INSERT INTO ${name} SELECT * FROM ${table} WHERE CRC32(id) % 10 <> ${dice.below(10)}`,
          `RENAME TABLE ${table} TO ${name}_old, ${name} TO ${table}`,
          `DROP TABLE ${name}_old`,
        ]
      }
      case 4:
        if (shards.length < 6) shards.push(`shard_${shards.length}`)
        return [`CREATE TABLE IF NOT EXISTS ${shards.at(-1)} LIKE shard_0`]
      default:
        return [`CREATE INDEX ${name} ON product(v)`, `DROP INDEX ${name} ON product`]
    }
  }

  private write(): string {
    const { dice } = this
    const table = dice.pick(this.tables.map((name) => (name === 'shard' ? dice.pick(this.shards) : name)))
    const id = (): string => {
      const number = 1 + dice.below(table === 'plain' ? dice.pick([IDS, PLAIN_ROWS]) : IDS)
      return table === 'named' ? `'${dice.pick(['k', 'K'])}${number}'` : String(number)
    }
    const column = table === 'right_half' ? 'w' : 'v'
    const link = { product: `maker_id = ${1 + dice.below(40)}`, part: `product_id = ${1 + dice.below(IDS)}` }[table]
    const cells = `${column} = ${dice.below(1000)}${link && dice.below(3) ? `, ${link}` : ''}`
    return dice.pick([
      `INSERT INTO ${table} SET id = ${id()}, ${cells} ON DUPLICATE KEY UPDATE ${cells}`,
      `REPLACE INTO ${table} SET id = ${id()}, ${cells}`,
      `UPDATE ${table} SET ${cells} WHERE id = ${id()}`,
      `UPDATE ${table} SET ${column} = ${column} + 1 WHERE id >= ${id()} ORDER BY id LIMIT 20`,
      `UPDATE ${table} SET id = ${id()} WHERE id = ${id()}`,
      `DELETE FROM ${table} WHERE id = ${id()}`,
    ])
  }
}
