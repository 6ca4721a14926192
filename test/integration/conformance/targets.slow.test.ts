import { describeWith } from '../../rig'
import { phoenixBench, searchBench } from './target-benches'
import { conformsAsTarget } from './target-suite'

for (const name of ['es9', 'es8', 'es7', 'es6', 'es5', 'opensearch3'] as const) {
  describeWith(`${name} as a target`, [name], (search) => conformsAsTarget(searchBench(search), 'long'))
}
describeWith('phoenix as a target', ['phoenix'], (phoenix) => conformsAsTarget(phoenixBench(phoenix), 'BIGINT'))
