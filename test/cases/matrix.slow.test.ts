import { describeWith } from '../rig'
import { ODD_DEFAULTS, privateServer } from './private-server'
import { declareProperties } from './properties'
import { declareCases } from './runner'

process.env.TZ = 'Australia/Lord_Howe'

const FULL = '--binlog-row-metadata=FULL'

// The combinations that cases.test.ts leaves out.
for (const [title, product, name, flags] of [
  [
    'MariaDB with full row metadata and compressed events',
    'mariadb',
    'mariadb',
    [FULL, '--log-bin-compress', '--log-bin-compress-min-len=10'],
  ],
  ['MySQL 8.4 with GTIDs, with full row metadata', 'mysql8', 'mysql8', [FULL]],
  ['MySQL 8.4 with GTIDs, without row metadata or checksums', 'mysql8', 'mysql8', ['--binlog-checksum=NONE']],
  [
    'MySQL 8.4 without GTIDs or row metadata, compressed',
    'mysql8',
    'mysql8-nogtid',
    ['--binlog-transaction-compression'],
  ],
  ['MySQL 5.7 without GTIDs', 'mysql57', 'mysql57', ['--gtid-mode=OFF', '--enforce-gtid-consistency=OFF']],
] as const) {
  describeWith(title, [product, 'opensearch'], (_, search) => {
    const mysql = privateServer(name, [...ODD_DEFAULTS, ...flags])
    declareProperties(product, mysql, search, 5)
    declareCases(product, mysql, search, { isPrivate: true })
  })
}
