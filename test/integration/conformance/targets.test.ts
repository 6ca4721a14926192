import { describeWith } from '../../rig'
import { hbaseBench, searchBench } from './target-benches'
import { conformsAsTarget } from './target-suite'

describeWith('opensearch as a target', ['opensearch'], (search) => conformsAsTarget(searchBench(search), 'long'))
describeWith('hbase as a target', ['hbase'], (hbase) => conformsAsTarget(hbaseBench(hbase), 'long'))
