import { once } from 'node:events'
import { createBirpc } from 'birpc'
import { WebSocket } from 'ws'
import type { ClientCalls, EngineCalls, EngineEvent } from '../../src/engine/api'
import { built } from './builds'
import { type CliOptions, type RunningCli, spawnMillrace } from './cli'

export interface UiSession {
  /** The address of the app for this session. */
  url: string
  cookie: { name: string; value: string }
}

/** Spends a link, as a browser does. */
export async function openLink(link: string): Promise<UiSession> {
  const { headers } = await fetch(link, { redirect: 'manual' })
  const [name = '', value = ''] = headers.getSetCookie()[0]!.split(/[=;]/)
  return { url: new URL(headers.get('location')!, link).href, cookie: { name, value } }
}

export async function connectEngine(
  { url, cookie }: UiSession,
  notify: (event: EngineEvent) => void = () => {},
): Promise<EngineCalls> {
  const socket = new WebSocket(new URL('engine', url), {
    origin: new URL(url).origin,
    headers: { cookie: `${cookie.name}=${cookie.value}` },
  })
  await once(socket, 'open')
  const rpc = createBirpc<EngineCalls, ClientCalls>(
    { notify },
    {
      post: (message: string) => socket.send(message),
      on: (receive) => socket.on('message', (data) => receive(String(data))),
      serialize: JSON.stringify,
      deserialize: JSON.parse,
      timeout: -1,
    },
  )
  socket.on('error', () => {}).on('close', () => rpc.$close())
  return rpc
}

export interface RunningUi extends UiSession {
  cli: RunningCli
  engine: EngineCalls
}

/** Starts `millrace ui` or `millrace demo` with these arguments, and logs in. */
export async function startUi(args: string[], options: CliOptions = {}): Promise<RunningUi> {
  if (!options.program) await built('cli', 'renderer')
  const cli = await spawnMillrace(args, options)
  const session = await openLink((await cli.waitFor(/(http:\S+token=\S+)\n/))[1]!)
  return { ...session, cli, engine: await connectEngine(session) }
}
