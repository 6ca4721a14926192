import { describe, expect, it } from 'vitest'
import { connector } from '../../../src/engine/targets/elasticsearch'
import { describeWith, type SearchName } from '../../rig'
import { existingSuite } from './existing-suite'
import { nodesSuite } from './nodes-suite'
import { valuesSuite } from './values-suite'
import { writesSuite } from './writes-suite'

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
