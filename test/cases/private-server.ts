import { afterAll, beforeAll } from 'vitest'
import { scratchSql, type ScratchSql, type SqlName } from '../rig'

/** Defaults that must make no difference to any value. */
export const ODD_DEFAULTS = [
  '--default-time-zone=+05:30',
  '--character-set-server=latin1',
  '--collation-server=latin1_swedish_ci',
]

/** A server for the enclosing suite alone. */
export function privateServer(name: SqlName, flags: string[] = []): () => ScratchSql {
  let server: ScratchSql | undefined
  beforeAll(async () => void (server = await scratchSql(name, flags)))
  afterAll(() => server?.remove())
  return () => server!
}
