import { describeWith, tempDir } from '../../rig'
import { changefeedSuite } from './suite'

describeWith('TiDB through a storage sink', ['mysql8', 'opensearch'], (mysql, search) =>
  changefeedSuite(mysql, search, () => ({ directory: tempDir() })),
)
