import type { GatewayServer, SearchServer } from '../../rig'
import { HbaseRest, phoenixSql } from '../hadoop/gateways'
import { TargetBench } from './target-bench'

export const searchBench = (search: SearchServer): TargetBench =>
  new TargetBench(search.spec, (name) => search.dropIndices(name))

export const hbaseBench = ({ spec, url }: GatewayServer<'hbase'>): TargetBench =>
  new TargetBench(spec, (name) => new HbaseRest(url).drop(name))

export const phoenixBench = ({ spec, url }: GatewayServer<'phoenix'>): TargetBench =>
  new TargetBench(spec, (name) => phoenixSql(url, `DROP TABLE IF EXISTS ${name}`))
