import { join } from 'node:path'
import type { Launch } from '../../../src/engine/demo/local/daemon'
import {
  installMariadb,
  mariadbLaunch,
  prepareDataDir,
  sqlAnswers,
  sqlFlags,
  type SqlInstance,
} from '../../../src/engine/demo/local/mariadb'
import { condaPrefix } from '../../../src/engine/demo/local/packages'
import { runProgram, serverUser } from '../../../src/engine/demo/local/programs'

const GTIDS = ['--gtid-mode=ON', '--enforce-gtid-consistency=ON']
const MYSQL8 = { prefix: 'mysql8', specs: ['mysql-server=8.4'] }
const MYSQL = {
  mysql8: { ...MYSQL8, flags: ['--mysqlx=OFF', ...GTIDS] },
  'mysql8-nogtid': { ...MYSQL8, flags: ['--mysqlx=OFF'] },
  mysql57: { prefix: 'mysql57', specs: ['mysql=5.7', 'libxcrypt1'], flags: GTIDS },
}

export type SqlName = 'mariadb' | keyof typeof MYSQL

export function installSql(name: SqlName): Promise<unknown> {
  return name === 'mariadb' ? installMariadb() : condaPrefix(MYSQL[name].prefix, MYSQL[name].specs)
}

export async function sqlLaunch(name: SqlName, instance: SqlInstance): Promise<Launch> {
  if (name === 'mariadb') return mariadbLaunch(instance)
  const { prefix, specs, flags } = MYSQL[name]
  const base = await condaPrefix(prefix, specs)
  const server = join(base, 'bin/mysqld')
  const basics = ['--no-defaults', `--basedir=${base}`]
  // MySQL 8 fixes the case of table names when it makes the data folder.
  const fixed = instance.flags?.filter((flag) => /^--lower.case.table.names/.test(flag)) ?? []
  await prepareDataDir(instance.dataDir, (draft) =>
    runProgram(
      server,
      [
        ...basics,
        '--initialize-insecure',
        `--datadir=${draft}`,
        `--tmpdir=${draft}`,
        '--innodb-use-native-aio=0',
        ...fixed,
      ],
      {
        ...serverUser,
        cwd: draft,
      },
    ),
  )
  return {
    command: [server, ...basics, ...sqlFlags(instance), '--sync-binlog=0', ...flags, ...(instance.flags ?? [])],
    ready: () => sqlAnswers(instance.port),
  }
}
