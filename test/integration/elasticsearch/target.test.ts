import { describeServer } from './servers'

describeServer('opensearch', /^OpenSearch 2\./)
describeServer('es9', /^Elasticsearch 9\./)
