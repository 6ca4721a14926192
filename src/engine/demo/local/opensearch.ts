import { cp, mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type Launch, LOOPBACK } from './daemon'
import { installOnce } from './folder'
import { condaPrefix, javaHome } from './packages'
import { giveToServerUser } from './programs'

export const OPENSEARCH_VERSION = '2.19.1'

/** An unpacked OpenSearch or Elasticsearch, and the JDK that it runs on. */
export interface SearchProgram {
  program: 'opensearch' | 'elasticsearch'
  home: string
  java: string
}

export interface SearchInstance {
  /** Holds the node's settings, data and logs. */
  folder: string
  port: number
  heap: string
  settings?: Record<string, string | number | boolean | undefined>
}

export async function installOpensearch(
  name = 'opensearch',
  version = OPENSEARCH_VERSION,
  java = 17,
): Promise<SearchProgram> {
  const home = await installOnce(`${name}.home`, async (draft) => {
    const prefix = await condaPrefix(name, [`opensearch=${version}`])
    await cp(join(prefix, 'libexec', 'opensearch'), draft, { recursive: true, dereference: true })
    for (const empty of ['logs', 'plugins']) await mkdir(join(draft, empty), { recursive: true })
    await giveToServerUser(draft)
  })
  return { program: 'opensearch', home, java: await javaHome(java) }
}

export async function searchAnswers(port: number): Promise<boolean> {
  const url = `http://${LOOPBACK}:${port}/_cluster/health?wait_for_status=yellow&timeout=2s`
  const response = await fetch(url, { signal: AbortSignal.timeout(10_000) })
  await response.arrayBuffer()
  return response.ok
}

export async function searchLaunch({ program, home, java }: SearchProgram, instance: SearchInstance): Promise<Launch> {
  const config = join(instance.folder, 'config')
  if (instance.folder !== home) await cp(join(home, 'config'), config, { recursive: true })
  const settings = {
    'cluster.name': `millrace-${instance.port}`,
    'network.host': LOOPBACK,
    'http.port': instance.port,
    'transport.port': 0,
    'discovery.type': 'single-node',
    'path.data': join(instance.folder, 'data'),
    'path.logs': join(instance.folder, 'logs'),
    'cluster.routing.allocation.disk.threshold_enabled': false,
    ...instance.settings,
  }
  // JSON is YAML.
  await writeFile(join(config, `${program}.yml`), JSON.stringify(settings, null, 2))
  await giveToServerUser(instance.folder)
  const prefix = program === 'opensearch' ? 'OPENSEARCH' : 'ES'
  return {
    command: [join(home, 'bin', program)],
    env: {
      JAVA_HOME: java,
      [`${prefix}_JAVA_HOME`]: java,
      [`${prefix}_PATH_CONF`]: config,
      [`${prefix}_JAVA_OPTS`]: `-Xms${instance.heap} -Xmx${instance.heap}`,
      // Elasticsearch 8 and 9 carry an APM agent that would ask for cloud metadata.
      ELASTIC_APM_ENABLED: 'false',
      ELASTIC_APM_CLOUD_PROVIDER: 'NONE',
    },
    ready: () => searchAnswers(instance.port),
  }
}
