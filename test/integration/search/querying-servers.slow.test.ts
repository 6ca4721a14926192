import { describeWith } from '../../rig'
import { queryingSuite } from './querying-suite'

for (const name of ['es9', 'es8', 'es7', 'es6', 'es5', 'opensearch3'] as const)
  describeWith(`queries on ${name}`, ['mariadb', name], queryingSuite)
