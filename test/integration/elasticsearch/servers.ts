import { describe, expect, it } from 'vitest'
import { connector } from '../../../src/engine/targets/elasticsearch'
import { declareProperties } from '../../cases/properties'
import { declareCases } from '../../cases/runner'
import { describeWith, type SearchName } from '../../rig'
import { rentalsFromTheCommandLine } from '../service/rentals'
import { existingSuite } from './existing-suite'
import { nodesSuite } from './nodes-suite'
import { valuesSuite } from './values-suite'
import { writesSuite } from './writes-suite'

/** The rental shop, the short set of cases and random values, each through the whole engine and then verified. */
export function describeWholeJob(name: SearchName): void {
  describeWith(`the whole job on ${name}`, ['mysql8', name], (mysql, search) => {
    declareProperties('mysql8', () => mysql, search)
    declareCases('mysql8', () => mysql, search, { only: 'short' })
  })
  // The tests of the command line load the rental shop into these two.
  if (!['es8', 'es9'].includes(name)) rentalsFromTheCommandLine('mariadb', name)
}

export function describeServer(name: SearchName | 'opensearch', server: RegExp): void {
  describeWith(`the target on ${name}`, [name], (search) => {
    it('knows the server', async () => {
      const test = await connector.test(search.spec)
      expect(test.ok).toBe(true)
      expect(`${test.server!.product} ${test.server!.version}`).toMatch(server)
    })
    describe('nodes', () => nodesSuite(search))
    describe('values', () => valuesSuite(search))
    describe('writes', () => writesSuite(search))
    describe('existing indices', () => existingSuite(search))
  })
}
