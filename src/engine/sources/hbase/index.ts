import { testGateway } from '../../gateways/http'
import type { SourceSpecOf } from '../../model/task'
import type { SourceConnector } from '../connector'
import { HbaseSource } from './source'

export const connector: SourceConnector<SourceSpecOf<'hbase'>> = {
  open: (spec) => new HbaseSource(spec),
  test: async (spec) => testGateway('source', spec, new HbaseSource(spec)),
}
