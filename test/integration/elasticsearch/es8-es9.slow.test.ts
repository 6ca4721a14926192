import { describeWholeJob } from './servers'

describeWholeJob('es8')
describeWholeJob('es9')
