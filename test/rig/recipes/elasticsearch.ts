/**
 * Elasticsearch from Elastic's archives on Maven Central. 5 and 6 are the full releases. From 7 on only the minimal
 * build is published there: the real server, with security, but without most modules.
 */
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Launch } from '../../../src/engine/demo/local/daemon'
import { installOnce, rigPath } from '../../../src/engine/demo/local/folder'
import { installOpensearch, searchLaunch, type SearchProgram } from '../../../src/engine/demo/local/opensearch'
import { javaHome } from '../../../src/engine/demo/local/packages'
import { runProgram } from '../../../src/engine/demo/local/programs'
import { searchServer } from '../search'
import { CHECKOUT } from '../workspace'
import { copyJars, maven } from './maven'

const OPEN = { 'xpack.security.enabled': false }
const SECURE = {
  'xpack.security.enabled': true,
  'xpack.security.http.ssl.enabled': true,
  'xpack.security.http.ssl.key': 'http.key',
  'xpack.security.http.ssl.certificate': 'http.crt',
}
const RELEASES = {
  es9: { version: '9.1.4', java: 21, settings: OPEN },
  'es9-secure': { version: '9.1.4', java: 21, settings: SECURE },
  es8: { version: '8.8.2', java: 17, settings: OPEN },
  es7: { version: '7.17.29', java: 17, settings: OPEN },
  es6: { version: '6.8.23', java: 8, settings: { ...OPEN, 'xpack.ml.enabled': false } },
  es5: { version: '5.6.16', java: 8, settings: { 'transport.port': undefined, 'transport.tcp.port': 29305 } },
}
const MODULES_OF_7 = {
  'mapper-extras': 'org.elasticsearch.index.mapper.MapperExtrasPlugin',
  reindex: 'org.elasticsearch.reindex.ReindexPlugin',
}

export type SearchName = keyof typeof RELEASES | 'opensearch' | 'opensearch3'

export const SECURE_PASSWORD = 'millrace'
export const secureCa = (): string => rigPath('es9-secure.home/config/http.crt')

function describeModule(folder: string, version: string, classname: string): Promise<void> {
  const name = basename(folder)
  const facts = { name, description: name, version, classname, 'elasticsearch.version': version, 'java.version': 17 }
  const lines = Object.entries(facts).map(([key, value]) => `${key}=${value}\n`)
  return writeFile(join(folder, 'plugin-descriptor.properties'), lines.join(''))
}

async function addModulesOf7(home: string, version: string): Promise<void> {
  for (const [name, classname] of Object.entries(MODULES_OF_7)) {
    const folder = join(home, 'modules', name)
    await copyJars(folder, [`org.elasticsearch.plugin:${name}-client:${version}`])
    // The server refuses a jar that it already has.
    await rm(join(folder, `elasticsearch-core-${version}.jar`), { force: true })
    await describeModule(folder, version, classname)
  }
}

async function fillGapsOf9(home: string, version: string, java: string): Promise<void> {
  const folder = join(home, 'modules/gaps')
  const classes = join(home, 'classes')
  const source = join(CHECKOUT, 'test/rig/recipes/Gaps.java')
  await mkdir(folder)
  await runProgram(join(java, 'bin/javac'), ['-proc:none', '-cp', join(home, 'lib/*'), '-d', classes, source])
  await runProgram(join(java, 'bin/jar'), ['--create', '--file', join(folder, 'gaps.jar'), '-C', classes, '.'])
  await rm(classes, { recursive: true })
  await describeModule(folder, version, 'millrace.Gaps')
}

async function secure(home: string, java: string): Promise<void> {
  const certificate = 'req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=localhost -keyout http.key -out http.crt'
  await runProgram('openssl', [...certificate.split(' '), '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'], {
    cwd: join(home, 'config'),
  })
  await runProgram('sh', ['-c', `echo ${SECURE_PASSWORD} | bin/elasticsearch-keystore add -xf bootstrap.password`], {
    cwd: home,
    env: { ES_JAVA_HOME: java },
  })
}

export async function installSearch(name: SearchName): Promise<SearchProgram> {
  if (name === 'opensearch') return installOpensearch()
  if (name === 'opensearch3') return installOpensearch(name, '3.5.0', 21)
  const { version } = RELEASES[name]
  const major = parseInt(version)
  const java = await javaHome(RELEASES[name].java)
  const home = await installOnce(`${name}.home`, async (draft) => {
    const artifact = `org.elasticsearch.distribution.${major < 7 ? 'zip' : 'integ-test-zip'}:elasticsearch:${version}:zip`
    const unpacked = join(draft, `elasticsearch-${version}`)
    await maven('dependency:copy', `-Dartifact=${artifact}`, `-DoutputDirectory=${draft}`)
    await runProgram('unzip', ['-q', `${unpacked}.zip`, '-d', draft])
    for (const entry of await readdir(unpacked)) await rename(join(unpacked, entry), join(draft, entry))
    for (const leftover of [unpacked, `${unpacked}.zip`]) await rm(leftover, { recursive: true })
    for (const empty of ['logs', 'plugins']) await mkdir(join(draft, empty), { recursive: true })
    if (major === 7) await addModulesOf7(draft, version)
    if (major === 9) await fillGapsOf9(draft, version, java)
    if (name === 'es9-secure') await secure(draft, java)
  })
  return { program: 'elasticsearch', home, java }
}

export async function clusterAnswers(name: SearchName, url: URL): Promise<boolean> {
  const server = searchServer(name, url, name === 'es9-secure' ? secureCa() : undefined)
  await server.request('GET', '_cluster/health?wait_for_status=yellow&timeout=2s')
  return true
}

export async function clusterLaunch(name: SearchName, port: number): Promise<Launch> {
  const program = await installSearch(name)
  return searchLaunch(program, {
    folder: program.home,
    port,
    heap: process.env.RIG_HEAP ?? (name === 'opensearch' ? '1g' : '512m'),
    settings: name in RELEASES ? RELEASES[name as keyof typeof RELEASES].settings : {},
  })
}
