/** HBase, Phoenix and Kafka, from Apache's jars on Maven Central. Each start begins with no data. */
import { randomUUID } from 'node:crypto'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { LOOPBACK } from '../../../src/engine/demo/local/daemon'
import { installOnce, rigPath } from '../../../src/engine/demo/local/folder'
import { javaHome } from '../../../src/engine/demo/local/packages'
import { giveToServerUser, runProgram, serverUser } from '../../../src/engine/demo/local/programs'
import { CHECKOUT } from '../workspace'
import { copyJars, jarFolder, maven } from './maven'

export const PORTS = { master: 26000, hbase: 28080, phoenix: 28765, kafka: 29092 }

const HBASE_JARS = [
  // Named first, or Phoenix's POM would choose other versions of them.
  ...['rest', 'metrics', 'metrics-api', 'protocol-shaded', 'zookeeper'].map(
    (part) => `org.apache.hbase:hbase-${part}:2.6.1`,
  ),
  'org.apache.hadoop:hadoop-hdfs-client:2.10.2',
  'org.apache.hadoop:hadoop-mapreduce-client-core:2.10.2',
  'org.apache.phoenix:phoenix-core-server:5.2.1',
  'org.apache.phoenix:phoenix-hbase-compat-2.6.0:5.2.1',
  'org.slf4j:slf4j-reload4j:1.7.36',
]
/** Older copies of classes that other jars hold. */
const SHADOWING_JARS = /^(servlet-api-2\.5|metrics-core-3\.0\.1|netty-all-.*)\.jar$/
const HBASE_OPENS = [
  'java.io',
  'java.nio',
  'java.lang',
  'java.lang.reflect',
  'java.util',
  'java.util.concurrent',
  'sun.nio.ch',
  'jdk.internal.ref',
  'jdk.internal.misc',
]

const hbaseSite = (): Record<string, unknown> => ({
  'hbase.tmp.dir': rigPath('hbase.data'),
  'hbase.unsafe.stream.capability.enforce': false,
  'hbase.wal.provider': 'filesystem',
  'hbase.zookeeper.quorum': LOOPBACK,
  'hbase.zookeeper.property.clientPort': 22181,
  'hbase.master.hostname': 'localhost',
  'hbase.master.ipc.address': LOOPBACK,
  'hbase.master.port': PORTS.master,
  'hbase.master.info.port': -1,
  'hbase.unsafe.regionserver.hostname': 'localhost',
  'hbase.regionserver.ipc.address': LOOPBACK,
  'hbase.regionserver.port': 26020,
  'hbase.regionserver.info.port': -1,
  'hbase.regionserver.wal.codec': 'org.apache.hadoop.hbase.regionserver.wal.IndexedWALEditCodec',
  'hbase.rest.host': LOOPBACK,
  'hbase.rest.port': PORTS.hbase,
  'hbase.rest.info.port': -1,
  'phoenix.queryserver.http.port': PORTS.phoenix,
})

const properties = (values: Record<string, unknown>): string =>
  Object.entries(values)
    .map(([key, value]) => `${key}=${value}\n`)
    .join('')

async function emptyDataFolder(name: string): Promise<void> {
  await rm(rigPath(name), { recursive: true, force: true })
  await mkdir(rigPath(name))
  await giveToServerUser(rigPath(name))
}

async function java(heap: string, classPath: string[], ...rest: string[]): Promise<string[]> {
  const lean = [`-Xmx${heap}`, '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1']
  const local = ['-Duser.timezone=UTC', '-Djava.net.preferIPv4Stack=true']
  return [join(await javaHome(17), 'bin/java'), ...lean, ...local, '-cp', classPath.join(':'), ...rest]
}

export function installHbase(): Promise<string> {
  return installOnce('hbase', async (draft) => {
    await copyJars(draft, HBASE_JARS)
    for (const jar of await readdir(draft)) if (SHADOWING_JARS.test(jar)) await rm(join(draft, jar))
  })
}

async function hbaseJava(heap: string, first: string[], ...main: string[]): Promise<string[]> {
  return java(
    heap,
    [...first, rigPath('hbase.conf'), join(await installHbase(), '*')],
    '-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true',
    ...HBASE_OPENS.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    ...main,
  )
}

/** The master, a region server and ZooKeeper in one process. */
export async function hbaseMasterCommand(): Promise<string[]> {
  const site = Object.entries(hbaseSite()).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  )
  await mkdir(rigPath('hbase.conf'), { recursive: true })
  await writeFile(rigPath('hbase.conf/hbase-site.xml'), `<configuration>\n${site.join('\n')}\n</configuration>\n`)
  await writeFile(
    rigPath('hbase.conf/log4j.properties'),
    properties({
      'log4j.rootLogger': 'WARN,console',
      'log4j.appender.console': 'org.apache.log4j.ConsoleAppender',
      'log4j.appender.console.layout': 'org.apache.log4j.SimpleLayout',
    }),
  )
  await emptyDataFolder('hbase.data')
  return hbaseJava('1g', [], 'org.apache.hadoop.hbase.master.HMaster', 'start')
}

export function hbaseRestCommand(): Promise<string[]> {
  return hbaseJava('512m', [], 'org.apache.hadoop.hbase.rest.RESTServer', 'start')
}

/** Gives the class path that goes before HBase's. */
export async function installPhoenix(): Promise<string[]> {
  const jar = await installOnce('phoenix', async (draft) => {
    await maven(
      'dependency:copy',
      '-Dartifact=org.apache.phoenix:phoenix-queryserver:6.0.0',
      `-DoutputDirectory=${draft}`,
    )
  }).then((folder) => join(folder, 'phoenix-queryserver-6.0.0.jar'))
  const hook = await installOnce('phoenix.loopback', async (draft) => {
    const classPath = `${jar}:${join(await installHbase(), '*')}`
    const source = join(CHECKOUT, 'test/rig/recipes/LoopbackOnly.java')
    await runProgram(join(await javaHome(17), 'bin/javac'), ['-proc:none', '-cp', classPath, '-d', draft, source])
    const services = join(draft, 'META-INF/services')
    await mkdir(services, { recursive: true })
    await writeFile(join(services, 'org.apache.phoenix.queryserver.server.ServerCustomizersFactory'), 'LoopbackOnly\n')
  })
  return [hook, jar]
}

export async function phoenixCommand(): Promise<string[]> {
  return hbaseJava('512m', await installPhoenix(), 'org.apache.phoenix.queryserver.server.QueryServer')
}

export function installKafka(): Promise<string> {
  return jarFolder('kafka', ['org.apache.kafka:kafka_2.13:4.4.0', 'org.slf4j:slf4j-simple:1.7.36'])
}

export async function kafkaCommand(): Promise<string[]> {
  const classPath = [join(await installKafka(), '*')]
  const config = rigPath('kafka.properties')
  const controller = `${LOOPBACK}:${PORTS.kafka + 1}`
  await writeFile(
    config,
    properties({
      'node.id': 1,
      'process.roles': 'broker,controller',
      'log.dirs': rigPath('kafka.data'),
      listeners: `PLAINTEXT://${LOOPBACK}:${PORTS.kafka},CONTROLLER://${controller}`,
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': `1@${controller}`,
      'group.initial.rebalance.delay.ms': 0,
      'offsets.topic.num.partitions': 1,
      'offsets.topic.replication.factor': 1,
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'share.coordinator.state.topic.replication.factor': 1,
      'share.coordinator.state.topic.min.isr': 1,
    }),
  )
  await emptyDataFolder('kafka.data')
  const clusterId = Buffer.from('millrace-testing').toString('base64url')
  const [program, ...format] = await java(
    '256m',
    classPath,
    'kafka.tools.StorageTool',
    'format',
    '-t',
    clusterId,
    '-c',
    config,
  )
  await runProgram(program!, format, { ...serverUser, cwd: rigPath() })
  return java('512m', classPath, 'kafka.Kafka', config)
}

async function succeeds(url: string, init: RequestInit): Promise<boolean> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(180_000) })
  await response.arrayBuffer()
  return response.ok
}

export function hbaseAnswers(url: URL): Promise<boolean> {
  return succeeds(`${url.origin}/namespaces/default`, { headers: { accept: 'application/json' } })
}

/** Opens and closes a connection. The first one is slow, as it creates Phoenix's own tables. */
export async function phoenixAnswers(url: URL): Promise<boolean> {
  // A length-delimited protobuf field of under 128 bytes.
  const field = (number: number, value: Buffer): Buffer =>
    Buffer.concat([Buffer.of((number << 3) | 2, value.length), value])
  const connection = field(1, Buffer.from(randomUUID()))
  const send = (request: string): Promise<boolean> =>
    succeeds(url.origin, {
      method: 'POST',
      headers: { 'content-type': 'application/x-google-protobuf' },
      body: Buffer.concat([
        field(1, Buffer.from(`org.apache.calcite.avatica.proto.Requests$${request}`)),
        field(2, connection),
      ]),
    })
  return (await send('OpenConnectionRequest')) && send('CloseConnectionRequest')
}
