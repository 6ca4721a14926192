import { describeServer, describeWholeJob } from './servers'

describeServer('es6', /^Elasticsearch 6\./)
describeWholeJob('es6')
