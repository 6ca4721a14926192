import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer } from 'node:net'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../../errors'
import { serverUser } from './programs'

export const LOOPBACK = '127.0.0.1'
const START_LIMIT_MS = 280_000

export interface Launch {
  command: string[]
  env?: Record<string, string>
  /** Whether it takes requests. Most servers open their port before they do. */
  ready(): Promise<boolean>
}

export async function listening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK)
  try {
    await once(socket, 'connect')
    return true
  } catch {
    return false
  } finally {
    socket.destroy()
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK)
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** `trouble` gives a reason to stop waiting. */
export async function untilReady(
  name: string,
  ready: () => Promise<boolean>,
  trouble: () => string | undefined = () => undefined,
): Promise<void> {
  const deadline = Date.now() + START_LIMIT_MS
  while (!(await ready().catch(() => false))) {
    const reason = trouble() ?? (Date.now() > deadline ? 'it does not answer.' : undefined)
    if (reason) {
      throw new MillraceError('unreachable', `${name} did not start: ${reason}`, {
        remedy: 'Check that this machine has free memory and disk space, then try again.',
      })
    }
    await sleep(300)
  }
}

const ended = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null

/** Starts a server in a process group of its own, and resolves once it is ready. */
export async function startDaemon(launch: Launch, log: string, spawned: (child: ChildProcess) => void): Promise<void> {
  const [program, ...args] = launch.command as [string, ...string[]]
  const output = openSync(log, 'w')
  const child = spawn(program, args, {
    ...serverUser,
    cwd: dirname(log),
    env: { ...process.env, ...launch.env },
    detached: true,
    stdio: ['ignore', output, output],
  })
  closeSync(output)
  await once(child, 'spawn')
  spawned(child)
  try {
    await untilReady(program, launch.ready, () =>
      ended(child) ? readFileSync(log, 'utf8').trim().split('\n').slice(-8).join('\n') || 'it ended.' : undefined,
    )
  } catch (error) {
    await stopDaemon(child, 'SIGKILL')
    throw error
  }
}

export async function stopDaemon(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (ended(child)) return
  const exited = once(child, 'exit')
  process.kill(-child.pid!, signal)
  await exited
}
