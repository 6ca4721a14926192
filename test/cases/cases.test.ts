import { describeWith } from '../rig'
import { ODD_DEFAULTS, privateServer } from './private-server'
import { declareProperties } from './properties'
import { declareCases } from './runner'

process.env.TZ = 'America/New_York'

describeWith('MariaDB without row metadata', ['mariadb', 'opensearch'], (_, search) => {
  const mysql = privateServer('mariadb', ODD_DEFAULTS)
  declareProperties('mariadb', mysql, search)
  declareCases('mariadb', mysql, search, { isPrivate: true })
})

describeWith('MySQL 8.4 without GTIDs, with full row metadata', ['mysql8', 'opensearch'], (_, search) => {
  const mysql = privateServer('mysql8-nogtid', [...ODD_DEFAULTS, '--binlog-row-metadata=FULL'])
  declareProperties('mysql8', mysql, search)
  declareCases('mysql8', mysql, search, { isPrivate: true })
})

describeWith('MySQL 8.4 with GTIDs', ['mysql8', 'opensearch'], (mysql, search) => {
  declareCases('mysql8', () => mysql, search, { only: 'short' })
})

describeWith('MySQL 5.7', ['mysql57', 'opensearch'], (mysql, search) => {
  declareProperties('mysql57', () => mysql, search)
  declareCases('mysql57', () => mysql, search, { only: 'short' })
})
