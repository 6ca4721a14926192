import { describeServer, describeWholeJob } from './servers'

describeServer('es8', /^Elasticsearch 8\./)
describeWholeJob('es8')
describeWholeJob('es9')
