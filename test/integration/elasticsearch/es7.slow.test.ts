import { describeServer } from './servers'

describeServer('es7', /^Elasticsearch 7\./)
