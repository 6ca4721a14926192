import { describeServer, describeWholeJob } from './servers'

describeServer('es5', /^Elasticsearch 5\./)
describeWholeJob('es5')
