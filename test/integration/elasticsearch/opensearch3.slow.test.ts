import { describeServer } from './servers'

describeServer('opensearch3', /^OpenSearch 3\./)
