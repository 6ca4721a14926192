import { describeWith, uniqueName } from '../../rig'
import { HbaseRest } from '../hadoop/gateways'
import { conformsAsSource } from './source-suite'

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`${name} as a source`, [name], (mysql) => {
    const database = uniqueName('conform')
    conformsAsSource({
      spec: mysql.spec,
      table: { database, name: 't' },
      at: (port) => ({ ...mysql.spec, port }),
      create: () =>
        mysql.query(`CREATE DATABASE ${database} CHARACTER SET utf8mb4;
          CREATE TABLE ${database}.t (k VARCHAR(40) PRIMARY KEY, v TEXT)`),
      put: (rows) => mysql.query(`INSERT INTO ${database}.t VALUES ? ON DUPLICATE KEY UPDATE v = VALUES(v)`, [rows]),
      remove: (key) => mysql.query(`DELETE FROM ${database}.t WHERE k = ?`, [key]),
      alter: () => mysql.query(`ALTER TABLE ${database}.t ADD w INT`),
      drop: () => mysql.dropDatabase(database),
      cell: (text) => text,
    })
  })
}

describeWith('hbase as a source', ['hbase'], ({ url }) => {
  const rest = new HbaseRest(url)
  const name = uniqueName('conform')
  conformsAsSource({
    spec: { kind: 'hbase', url, pollSeconds: 0.2, reconcileSeconds: 2 },
    table: { database: 'default', name },
    at: (port) => ({ kind: 'hbase', url: `http://127.0.0.1:${port}` }),
    create: () => rest.create(name, 'f'),
    put: (rows) =>
      rest.put(
        name,
        rows.map(([key, text]) => [key, { 'f:v': text }]),
      ),
    remove: (key) => rest.delete(name, key),
    alter: () => rest.create(name, 'g'),
    drop: () => rest.drop(name),
    cell: (text) => JSON.stringify({ v: text }),
  })
})
