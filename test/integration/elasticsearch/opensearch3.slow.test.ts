import { describeServer, describeWholeJob } from './servers'

describeServer('opensearch3', /^OpenSearch 3\./)
describeWholeJob('opensearch3')
