/** Servers of a test's own, for whatever would disturb the shared ones: global settings, purges, kills. */
import { join } from 'node:path'
import { freePort, type Launch, LOOPBACK } from '../../src/engine/demo/local/daemon'
import { installOpensearch, type SearchInstance, searchLaunch } from '../../src/engine/demo/local/opensearch'
import { ScratchServer } from '../../src/engine/demo/local/scratch'
import { sqlLaunch, type SqlName } from './recipes/mysql'
import { type SearchServer, searchServer } from './search'
import { type SqlServer, sqlServer } from './sql'

export interface Scratch<Options> {
  dataDir: string
  stop(signal?: NodeJS.Signals): Promise<void>
  /** With the same port and data. Default: the options of the first start. */
  start(options?: Options): Promise<void>
  /** Kills it and deletes its data. */
  remove(): Promise<void>
}

export type ScratchSql = SqlServer & Scratch<string[]>
export type ScratchSearch = SearchServer & Scratch<SearchInstance['settings']>

async function scratch<Options>(
  name: string,
  first: Options,
  launch: (folder: string, options: Options) => Promise<Launch>,
): Promise<Scratch<Options>> {
  const server = await ScratchServer.create(name)
  const start = async (options = first): Promise<void> => server.start(await launch(server.folder, options))
  await start().catch(async (error: unknown) => {
    await server.remove()
    throw error
  })
  return {
    dataDir: join(server.folder, 'data'),
    start,
    stop: (signal) => server.stop(signal),
    remove: () => server.remove(),
  }
}

/** `flags` come after the rig's own, so they win. */
export async function scratchSql(name: SqlName, flags: string[] = []): Promise<ScratchSql> {
  const port = await freePort()
  const controls = await scratch(name, flags, (folder, flags) =>
    sqlLaunch(name, { dataDir: join(folder, 'data'), port, flags }),
  )
  return { ...sqlServer(name, new URL(`mysql://${LOOPBACK}:${port}`)), ...controls }
}

export async function scratchSearch(settings: SearchInstance['settings'] = {}): Promise<ScratchSearch> {
  const [port, program] = await Promise.all([freePort(), installOpensearch()])
  const controls = await scratch<SearchInstance['settings']>('opensearch', settings, (folder, settings) =>
    searchLaunch(program, { folder, port, heap: '384m', settings }),
  )
  return { ...searchServer('opensearch', new URL(`http://${LOOPBACK}:${port}`)), ...controls }
}
