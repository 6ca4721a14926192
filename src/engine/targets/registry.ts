import type { TargetSpec, TargetSpecOf } from '../task/schema'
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

/** Whether the connector has `search`. A list of tasks asks this, and should not load a driver for it. */
export const canSearch = (kind: TargetSpec['kind']): boolean => kind === 'elasticsearch'
