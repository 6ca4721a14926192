import { describeServer, describeWholeJob } from './servers'

describeServer('es7', /^Elasticsearch 7\./)
describeWholeJob('es7')
