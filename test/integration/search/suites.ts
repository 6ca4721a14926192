import { describe } from 'vitest'
import { describeWith, type SearchName } from '../../rig'
import { declareDifferential } from './differential'
import { findableSuite } from './findable-suite'
import { ownMappingSuite } from './own-mapping-suite'

export function describeSearch(name: SearchName | 'opensearch'): void {
  describeWith(`searches on ${name}`, ['mariadb', name], (sql, search) => {
    declareDifferential(sql, search)
    describe('the default mapping', () => findableSuite(sql, search))
    describe("the user's mapping", () => ownMappingSuite(sql, search))
  })
}
