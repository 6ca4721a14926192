import { expect, it } from 'vitest'
import { readTaskFile } from '../../../src/engine/task/file'
import { accountOf } from '../../../src/engine/task/secrets'

const read = (keys: string) =>
  readTaskFile(`version: 1
name: shop
sources: { main: { kind: mysql, host: db, user: repl, ${keys} } }
target: { kind: elasticsearch, url: 'http://search:9200' }
tables: [{ from: shop.t }]`)

it('reads the keys that give up a protection', () => {
  const { tasks } = read('tls: false, allowPublicKeyRetrieval: true')
  expect(tasks[0]?.sources.main).toMatchObject({ tls: false, allowPublicKeyRetrieval: true })
})

it('says what tls may be, and names a wrong key inside it', () => {
  expect(JSON.stringify(read('tls: true').problems)).toContain('false to switch TLS off')
  expect(JSON.stringify(read('tls: { verify: 5 }').problems)).toContain('verify')
})

it('finds the password that the first release saved for a source without tls', () => {
  const account = accountOf({ kind: 'mysql', host: 'db', user: 'repl' }, 'password')
  expect(account).toBe('mysql repl@db:3306 password 90f869319aa3f2a713f575e3e1572984')
})
