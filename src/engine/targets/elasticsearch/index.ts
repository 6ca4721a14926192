import { addressOf, testConnection } from '../../net'
import type { TargetConnector } from '../connector'
import { checkRights } from './check-cluster'
import { nodesOf, type SearchSpec } from './client'
import { Cluster } from './cluster'
import { rootPage } from './dialect'
import { searchIndex } from './search'
import { SearchTarget } from './target'

export const connector: TargetConnector<SearchSpec> = {
  open: (spec, task) => new SearchTarget(new Cluster(spec, task)),

  search(spec, task, index, request) {
    const cluster = new Cluster(spec, task)
    return searchIndex(cluster, index, request).finally(() => cluster.client.close())
  },

  /** Each node is tested by itself, since balancing would hide one that is down. The first failure is shown. */
  async test(spec) {
    const tests = await Promise.all(
      nodesOf(spec).map(async (url) => {
        const cluster = new Cluster({ ...spec, url: url.href, discover: false }, '')
        return testConnection({
          subject: 'target',
          spec,
          address: addressOf(url),
          tls: url.protocol === 'https:' ? 'direct' : 'off',
          async login() {
            // A server that was named in the task is not asked for its version, but must still take the login.
            if (spec.server) await rootPage(cluster.client)
            return (await cluster.dialect()).info
          },
          rights: () => checkRights(cluster, []),
        }).finally(() => cluster.client.close())
      }),
    )
    return tests.find((test) => !test.ok) ?? tests[0]!
  },
}
