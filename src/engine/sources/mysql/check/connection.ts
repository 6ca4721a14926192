import type { Finding } from '../../../errors/finding'
import { encryptionFinding, type ConnectionProbe } from '../../../net'
import type { SqlSpec } from '../sql/handshake'
import type { Pool } from '../sql/pool'

/** A person waits for a test, and a port that is not MySQL's never answers. */
const TEST_SECONDS = 5

export function forTest<Spec extends SqlSpec>(spec: Spec): Spec {
  return { ...spec, loginSeconds: spec.timeoutSeconds ?? TEST_SECONDS }
}

/** What the connection tests of all servers that speak MySQL's protocol share. */
export function probeOf(pool: Pool): Omit<ConnectionProbe, 'login'> {
  const { spec } = pool
  const address = { host: spec.host, port: spec.port }
  return { subject: 'source', spec, address, tls: 'in-login', protection: () => pool.protection }
}

export async function connectionFinding(pool: Pool, subject: string): Promise<Finding> {
  await pool.server()
  return { subject, ...encryptionFinding(pool.protection!, pool.spec.tls) }
}
