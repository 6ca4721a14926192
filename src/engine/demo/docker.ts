import { existsSync } from 'node:fs'
import { freePort, LOOPBACK, untilReady } from './local/daemon'
import { sqlAnswers } from './local/mariadb'
import { OPENSEARCH_VERSION, searchAnswers } from './local/opensearch'
import { findProgram, runProgram } from './local/programs'
import { onOwnDeath } from './local/scratch'
import type { DemoServer, Provider } from './provider'

const IMAGES = { mariadb: 'mariadb:10.11', opensearch: `opensearchproject/opensearch:${OPENSEARCH_VERSION}` }

interface Container {
  image: string
  port: number
  env: Record<string, string>
  args: string[]
  ready(port: number): Promise<boolean>
}

async function runContainer(docker: string, container: Container, signal: AbortSignal): Promise<DemoServer> {
  const port = await freePort()
  const name = `millrace-demo-${port}`
  const disarm = onOwnDeath('"$1" rm --force --volumes "$2"', docker, name)
  const remove = (): Promise<void> => runProgram(docker, ['rm', '--force', '--volumes', name]).then(disarm, disarm)
  // Values travel in the environment, where other users cannot list them.
  const variables = Object.keys(container.env).flatMap((key) => ['--env', key])
  const options = ['--detach', '--name', name, '--publish', `${LOOPBACK}:${port}:${container.port}`, ...variables]
  try {
    await runProgram(docker, ['run', ...options, container.image, ...container.args], { env: container.env, signal })
    await untilReady(
      container.image,
      () => container.ready(port),
      () => (signal.aborted ? 'it was cancelled.' : undefined),
    )
  } catch (error) {
    await remove()
    throw error
  }
  return { port, remove }
}

/** Undefined unless a Docker engine answers on this machine; a remote one would publish its ports elsewhere. */
export async function dockerProvider(): Promise<Provider | undefined> {
  const docker = findProgram('docker', 'docker.exe')
  if (!docker) return undefined
  const ask = (...args: string[]): Promise<string> => runProgram(docker, args, { timeout: 10_000 }).catch(() => '')
  const host = (await ask('context', 'inspect', '--format', '{{.Endpoints.docker.Host}}')).trim()
  const local = host.startsWith('npipe://') || (host.startsWith('unix://') && existsSync(host.slice('unix://'.length)))
  if (!local || !(await ask('version', '--format', '{{.Server.Version}}')).trim()) return undefined

  return {
    async installs() {
      const missing: string[] = []
      for (const image of Object.values(IMAGES)) {
        if (!(await ask('images', '--quiet', image)).trim()) missing.push(`The Docker image ${image}`)
      }
      return missing
    },
    mariadb: (password, signal) =>
      runContainer(
        docker,
        {
          image: IMAGES.mariadb,
          port: 3306,
          env: { MARIADB_ROOT_PASSWORD: password },
          args: ['--server-id=1', '--log-bin=bin', '--binlog-format=ROW'],
          ready: sqlAnswers,
        },
        signal,
      ),
    opensearch: (signal) =>
      runContainer(
        docker,
        {
          image: IMAGES.opensearch,
          port: 9200,
          env: {
            'discovery.type': 'single-node',
            DISABLE_INSTALL_DEMO_CONFIG: 'true',
            DISABLE_SECURITY_PLUGIN: 'true',
            OPENSEARCH_JAVA_OPTS: '-Xms512m -Xmx512m',
          },
          args: [],
          ready: searchAnswers,
        },
        signal,
      ),
  }
}
