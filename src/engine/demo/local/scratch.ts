import { type ChildProcess, spawn } from 'node:child_process'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Launch, startDaemon, stopDaemon } from './daemon'
import { giveToServerUser } from './programs'

/**
 * Has a shell run `script` if this process dies, even by SIGKILL: the shell waits on a pipe that closes then.
 * Gives the function that calls it off.
 */
export function onOwnDeath(script: string, ...args: string[]): () => void {
  const watcher = spawn('sh', ['-c', `read _ || { ${script}; }`, 'sh', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  watcher.on('error', () => {}).unref()
  watcher.stdin.on('error', () => {})
  return () => void watcher.stdin.end('\n')
}

/** A throwaway server and its folder. Neither outlives the process that made them. */
export class ScratchServer {
  private child?: ChildProcess
  private readonly disarm: () => void

  private constructor(readonly folder: string) {
    this.disarm = onOwnDeath('sleep 1; rm -rf "$1"', folder)
  }

  static async create(name: string): Promise<ScratchServer> {
    const folder = await mkdtemp(join(tmpdir(), `millrace-${name}-`))
    await giveToServerUser(folder)
    return new ScratchServer(folder)
  }

  start(launch: Launch): Promise<void> {
    return startDaemon(launch, join(this.folder, 'server.log'), (child) => {
      this.child = child.once('exit', onOwnDeath('kill -9 "-$1"', String(child.pid)))
    })
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (this.child) await stopDaemon(this.child, signal)
  }

  async remove(): Promise<void> {
    await this.stop('SIGKILL')
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 })
    this.disarm()
  }
}
