import type { TargetSpec, TargetSpecOf } from '../model/task'
import type { TargetConnector } from './connector'

// Loaded on demand, so that a command starts without the drivers that it does not use.
const connectors: { [Kind in TargetSpec['kind']]: () => Promise<{ connector: TargetConnector<TargetSpecOf<Kind>> }> } =
  {
    elasticsearch: () => import('./elasticsearch'),
    hbase: () => import('./hbase'),
    phoenix: () => import('./phoenix'),
  }

export async function targetConnector(kind: TargetSpec['kind']): Promise<TargetConnector<TargetSpec>> {
  return (await connectors[kind]()).connector
}
