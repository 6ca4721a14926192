import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { SqlServer } from './sql'
import { CHECKOUT, uniqueName } from './workspace'

const FOLDER = process.env.MILLRACE_SAKILA ?? join(CHECKOUT, '../shared/data/sakila')

export const hasSakila = existsSync(join(FOLDER, 'data.sql'))

export const SAKILA_COUNTS: Record<string, number> = {
  actor: 200,
  address: 603,
  category: 16,
  city: 600,
  country: 109,
  customer: 599,
  film: 1000,
  film_actor: 5462,
  film_category: 1000,
  film_text: 1000,
  inventory: 4581,
  language: 6,
  payment: 16049,
  rental: 16044,
  staff: 2,
  store: 2,
}

/** DELIMITER is a command of the mysql client, so the script is cut at it. The rest can go as multi-statements. */
function batches(script: string): string[] {
  const [head, ...rest] = script.split(/^DELIMITER +(\S+)\s*$/m)
  const pieces = [head!]
  for (let at = 0; at < rest.length; at += 2) {
    pieces.push(...(rest[at] === ';' ? [rest[at + 1]!] : rest[at + 1]!.split(rest[at]!)))
  }
  return pieces.map((piece) => piece.replace(/^--.*$/gm, '').trim()).filter(Boolean)
}

/** Gives the name of a new database that holds Sakila. */
export async function loadSakila(server: SqlServer): Promise<string> {
  const database = uniqueName('sakila')
  const connection = await server.connect()
  try {
    for (const file of ['schema.sql', 'data.sql']) {
      const script = readFileSync(join(FOLDER, file), 'utf8').replace(/(?<=\s)sakila(?=[;.])/g, database)
      for (const batch of batches(script)) await connection.query(batch)
    }
  } finally {
    await connection.end()
  }
  return database
}
