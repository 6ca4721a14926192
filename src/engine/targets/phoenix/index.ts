import { testGateway } from '../../gateways/http'
import type { TargetSpecOf } from '../../model/task'
import type { TargetConnector } from '../connector'
import { TabularTarget } from '../tabular/tabular-target'
import { PhoenixAdmin } from './admin'

export const connector: TargetConnector<TargetSpecOf<'phoenix'>> = {
  open: (spec, task) => new TabularTarget(new PhoenixAdmin(spec), task),
  test: async (spec) => testGateway('target', spec, connector.open(spec, '')),
}
