import { testGateway } from '../../gateways/http'
import type { TargetSpecOf } from '../../task/schema'
import type { TargetConnector } from '../connector'
import { TabularTarget } from '../tabular/tabular-target'
import { PhoenixCatalog } from './catalog'

export const connector: TargetConnector<TargetSpecOf<'phoenix'>> = {
  open: (spec, task) => new TabularTarget(new PhoenixCatalog(spec), task),
  test: async (spec) => testGateway('target', spec, connector.open(spec, '')),
}
