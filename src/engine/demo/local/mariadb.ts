import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { createConnection } from 'mysql2/promise'
import { MillraceError } from '../../errors'
import { type Launch, LOOPBACK } from './daemon'
import { rigPath } from './folder'
import { debianTree } from './packages'
import { findProgram, giveToServerUser, runProgram, serverUser } from './programs'

export interface SqlInstance {
  dataDir: string
  port: number
  /** These come last, so they win. */
  flags?: string[]
}

/** What MariaDB and MySQL share: loopback, a row log, and no waiting for the disk. */
export function sqlFlags({ dataDir, port }: SqlInstance): string[] {
  return [
    `--datadir=${dataDir}`,
    `--socket=${join(dataDir, 'socket')}`,
    `--tmpdir=${dataDir}`,
    `--bind-address=${LOOPBACK}`,
    `--port=${port}`,
    '--server-id=1',
    '--log-bin=bin',
    '--binlog-format=ROW',
    '--character-set-server=utf8mb4',
    '--innodb-flush-log-at-trx-commit=0',
    '--innodb-use-native-aio=0',
  ]
}

/** A refused login is an answer too. */
export async function sqlAnswers(port: number): Promise<boolean> {
  try {
    await (await createConnection({ host: LOOPBACK, port, user: 'root' })).end()
    return true
  } catch (error) {
    return (error as { sqlState?: string }).sqlState !== undefined
  }
}

/** Has `initialise` fill a data folder, unless it exists. An interrupted attempt leaves none. */
export async function prepareDataDir(dataDir: string, initialise: (draft: string) => Promise<unknown>): Promise<void> {
  if (existsSync(dataDir)) return
  const draft = `${dataDir}.part`
  await rm(draft, { recursive: true, force: true })
  await mkdir(draft, { mode: 0o700 })
  await giveToServerUser(draft)
  await initialise(draft)
  await rename(draft, dataDir)
}

export const hasMariadb = (): boolean => findProgram('mariadbd') !== undefined || existsSync(rigPath('mariadb'))

/** The system's MariaDB if it has one, else Debian's package, unpacked so that no system service appears. */
export async function installMariadb(): Promise<{ server: string; base: string; env: Record<string, string> }> {
  const system = findProgram('mariadbd')
  if (system && !existsSync(rigPath('mariadb'))) return { server: system, base: dirname(dirname(system)), env: {} }
  if (!findProgram('apt-get')) {
    throw new MillraceError('unsupported', 'MariaDB is not installed.', {
      remedy: "Install MariaDB with your system's package manager.",
    })
  }
  const tree = await debianTree('mariadb', ['mariadb-server'])
  const triplet = `${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu`
  const env = { LD_LIBRARY_PATH: [join(tree, 'usr/lib', triplet), join(tree, 'lib', triplet)].join(':') }
  return { server: join(tree, 'usr/sbin/mariadbd'), base: join(tree, 'usr'), env }
}

export async function mariadbLaunch(instance: SqlInstance): Promise<Launch> {
  const { server, base, env } = await installMariadb()
  const basics = ['--no-defaults', ...(env.LD_LIBRARY_PATH ? [`--basedir=${base}`] : []), '--innodb-log-file-size=48M']
  await prepareDataDir(instance.dataDir, (draft) =>
    runProgram(
      join(base, 'bin', 'mariadb-install-db'),
      // A starting server deletes the temporary tables in its tmpdir, another server's too.
      [
        ...basics,
        `--datadir=${draft}`,
        `--tmpdir=${draft}`,
        '--auth-root-authentication-method=normal',
        '--skip-test-db',
      ],
      { ...serverUser, env, cwd: draft },
    ),
  )
  return {
    command: [server, ...basics, ...sqlFlags(instance), ...(instance.flags ?? [])],
    env,
    ready: () => sqlAnswers(instance.port),
  }
}
