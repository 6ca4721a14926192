import type { SourceSpec, SourceSpecOf } from '../model/task'
import type { SourceConnector } from './connector'

// Loaded on demand, so that a command starts without the drivers that it does not use.
const connectors: { [Kind in SourceSpec['kind']]: () => Promise<{ connector: SourceConnector<SourceSpecOf<Kind>> }> } =
  {
    mysql: () => import('./mysql'),
    tidb: () => import('./tidb'),
    hbase: () => import('./hbase'),
  }

export async function sourceConnector(kind: SourceSpec['kind']): Promise<SourceConnector<SourceSpec>> {
  return (await connectors[kind]()).connector
}
