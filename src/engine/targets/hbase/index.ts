import { testGateway } from '../../gateways/http'
import type { TargetSpecOf } from '../../task/schema'
import type { TargetConnector } from '../connector'
import { TabularTarget } from '../tabular/tabular-target'
import { HbaseCatalog } from './catalog'

export const connector: TargetConnector<TargetSpecOf<'hbase'>> = {
  open: (spec, task) => new TabularTarget(new HbaseCatalog(spec), task),
  test: async (spec) => testGateway('target', spec, connector.open(spec, '')),
}
