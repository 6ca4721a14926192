import { describeServer } from './servers'

describeServer('es5', /^Elasticsearch 5\./)
