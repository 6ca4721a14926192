/** Every server that the rig can start: where it listens, and how to install, start and question it. */
import { type Launch, listening, LOOPBACK } from '../../src/engine/demo/local/daemon'
import { rigPath } from '../../src/engine/demo/local/folder'
import { sqlAnswers } from '../../src/engine/demo/local/mariadb'
import * as apache from './recipes/apache'
import { clusterAnswers, clusterLaunch, installSearch, type SearchName, SECURE_PASSWORD } from './recipes/elasticsearch'
import { installSql, sqlLaunch, type SqlName } from './recipes/mysql'

export type ServerName = SqlName | SearchName | 'hbase' | 'phoenix' | 'kafka'
export type ProcessName = ServerName | 'hbase-master'

export interface Recipe {
  url: URL
  /** Starts first and stops last. */
  after?: ProcessName
  install(): Promise<unknown>
  launch(): Promise<Omit<Launch, 'ready'>>
  ready(): Promise<boolean>
}

const sql = (name: SqlName, port: number): Recipe => ({
  url: new URL(`mysql://root@${LOOPBACK}:${port}`),
  install: () => installSql(name),
  launch: () =>
    sqlLaunch(name, {
      dataDir: rigPath(`${name}.data`),
      port,
      flags: ['--innodb-buffer-pool-size=512M', '--max-connections=500'],
    }),
  ready: () => sqlAnswers(port),
})

function search(name: SearchName, port: number, scheme = 'http://'): Recipe {
  const url = new URL(`${scheme}${LOOPBACK}:${port}`)
  return {
    url,
    install: () => installSearch(name),
    launch: () => clusterLaunch(name, port),
    ready: () => clusterAnswers(name, url),
  }
}

function java(
  port: number,
  install: () => Promise<unknown>,
  command: () => Promise<string[]>,
  answers: (url: URL) => Promise<boolean> = () => listening(port),
): Recipe {
  const url = new URL(`http://${LOOPBACK}:${port}`)
  return { url, install, launch: async () => ({ command: await command() }), ready: () => answers(url) }
}

export const RECIPES: Record<ProcessName, Recipe> = {
  mariadb: sql('mariadb', 23306),
  mysql8: sql('mysql8', 23308),
  'mysql8-nogtid': sql('mysql8-nogtid', 23309),
  mysql57: sql('mysql57', 23357),
  opensearch: search('opensearch', 29200),
  opensearch3: search('opensearch3', 29203),
  es5: search('es5', 29205),
  es6: search('es6', 29206),
  es7: search('es7', 29207),
  es8: search('es8', 29208),
  es9: search('es9', 29209),
  'es9-secure': search('es9-secure', 29219, `https://elastic:${SECURE_PASSWORD}@`),
  'hbase-master': java(apache.PORTS.master, apache.installHbase, apache.hbaseMasterCommand),
  hbase: {
    ...java(apache.PORTS.hbase, apache.installHbase, apache.hbaseRestCommand, apache.hbaseAnswers),
    after: 'hbase-master',
  },
  phoenix: {
    ...java(apache.PORTS.phoenix, apache.installPhoenix, apache.phoenixCommand, apache.phoenixAnswers),
    after: 'hbase',
  },
  kafka: java(apache.PORTS.kafka, apache.installKafka, apache.kafkaCommand),
}

/** Only the slow tests need these. */
export const SLOW_ONLY: ServerName[] = ['es8', 'phoenix', 'kafka']

/** In CI these may be skipped; any other server that does not start fails the run. */
export const OPTIONAL: ServerName[] = ['es5', 'es6', 'es7', 'opensearch3']
