import { expect, it, onTestFinished } from 'vitest'
import { connector } from '../../../src/engine/targets/elasticsearch'
import { describeWith, uniqueName } from '../../rig'

describeWith('the URL of a search server', ['opensearch'], (search) => {
  it('is refused if its path leads into an index, whether or not that exists', async () => {
    const index = uniqueName('url')
    await search.request('PUT', index)
    onTestFinished(() => search.dropIndices(index))
    for (const path of [index, `${index}_absent`, `${index}/a/b`]) {
      for (const server of [undefined, 'opensearch 2.19']) {
        const { hops } = await connector.test({ ...search.spec, url: `${search.url}/${path}`, server })
        expect(hops.find(({ level }) => level === 'error')).toMatchObject({
          found: expect.stringContaining(`/${path}`),
          remedy: expect.stringContaining('Remove'),
        })
      }
    }
  })
})
