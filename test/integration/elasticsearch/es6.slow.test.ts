import { describeServer } from './servers'

describeServer('es6', /^Elasticsearch 6\./)
