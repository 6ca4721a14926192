import { testGateway } from '../../gateways/http'
import type { TargetSpecOf } from '../../model/task'
import type { TargetConnector } from '../connector'
import { TabularTarget } from '../tabular/tabular-target'
import { HbaseAdmin } from './admin'

export const connector: TargetConnector<TargetSpecOf<'hbase'>> = {
  open: (spec, task) => new TabularTarget(new HbaseAdmin(spec), task),
  test: async (spec) => testGateway('target', spec, connector.open(spec, '')),
}
