import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { createConnection } from 'mysql2/promise'
import { MillraceError } from '../errors'
import { freePort, type Launch, LOOPBACK } from './local/daemon'
import { rigPath } from './local/folder'
import { hasMariadb, mariadbLaunch } from './local/mariadb'
import { installOpensearch, OPENSEARCH_VERSION, searchLaunch } from './local/opensearch'
import { condaClient, findJava } from './local/packages'
import { findProgram } from './local/programs'
import { ScratchServer } from './local/scratch'
import type { DemoServer, Provider } from './provider'

async function runScratch(
  signal: AbortSignal,
  launch: (folder: string, port: number) => Promise<Launch>,
): Promise<DemoServer> {
  const [server, port] = await Promise.all([ScratchServer.create('demo'), freePort()])
  const cancel = (): void => void server.stop('SIGKILL')
  try {
    const ready = await launch(server.folder, port)
    signal.throwIfAborted()
    signal.addEventListener('abort', cancel)
    await server.start(ready)
    return { port, remove: () => server.remove() }
  } catch (error) {
    await server.remove()
    throw error
  } finally {
    signal.removeEventListener('abort', cancel)
  }
}

/** A new data folder has several accounts without a password; one root with a password is left. */
async function lockRoot(port: number, password: string): Promise<void> {
  const root = await createConnection({ host: LOOPBACK, port, user: 'root', multipleStatements: true })
  try {
    await root.query(
      `CREATE USER root@'%' IDENTIFIED BY ?; GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;
       DELETE FROM mysql.global_priv WHERE host <> '%' AND user <> 'mariadb.sys'; FLUSH PRIVILEGES`,
      [password],
    )
  } finally {
    await root.end()
  }
}

/** Runs the servers as processes of this machine, from packages unpacked in the temporary folder. */
export const nativeProvider: Provider = {
  async installs() {
    const fromDebian = hasMariadb() ? [] : ['MariaDB']
    const fromConda = [
      ...(existsSync(rigPath('opensearch.home')) ? [] : [`OpenSearch ${OPENSEARCH_VERSION}`]),
      ...(findJava(17) ? [] : ['Java 17']),
    ]
    const lacking = [
      ...(fromDebian.length > 0 && !findProgram('apt-get') ? ['MariaDB'] : []),
      ...(fromConda.length > 0 && !condaClient() ? ['micromamba'] : []),
    ]
    if (process.platform === 'win32' || lacking.length > 0) {
      throw new MillraceError('unsupported', 'The demo has no way to get its servers on this machine.', {
        remedy: process.platform === 'win32' ? 'Start Docker.' : `Start Docker, or install ${lacking.join(' and ')}.`,
      })
    }
    return [
      ...fromDebian.map((name) => `${name} from your distribution's packages, unpacked in ${rigPath()}`),
      ...fromConda.map((name) => `${name} from conda-forge, unpacked in ${rigPath()}`),
    ]
  },

  async mariadb(password, signal) {
    const server = await runScratch(signal, (folder, port) => mariadbLaunch({ dataDir: join(folder, 'data'), port }))
    await lockRoot(server.port, password).catch(async (error: unknown) => {
      await server.remove()
      throw error
    })
    return server
  },

  opensearch: (signal) =>
    runScratch(signal, async (folder, port) => searchLaunch(await installOpensearch(), { folder, port, heap: '512m' })),
}
