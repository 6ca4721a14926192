import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { onOwnDeath } from '../../src/engine/demo/local/scratch'
import { built } from './builds'
import { runFolder, tempDir } from './workspace'

export interface CliOptions {
  /** Adds to this process's environment. */
  env?: NodeJS.ProcessEnv
  /** Default: an empty folder. */
  cwd?: string
  /** An installed `millrace` to run in place of this run's build. */
  program?: string
}

export interface CliResult {
  /** Null if a signal ended it. */
  code: number | null
  stdout: string
  stderr: string
}

export interface RunningCli {
  process: ChildProcess
  stdout(): string
  stderr(): string
  /** Resolves once either stream has matched; rejects if the command ends first. */
  waitFor(pattern: RegExp): Promise<RegExpMatchArray>
  exited: Promise<CliResult>
}

/** An environment that reaches neither the developer's own state folder, keychain nor Docker. */
export function privateEnv(home: string = tempDir()): Record<string, string> {
  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, 'config'),
    XDG_DATA_HOME: join(home, 'data'),
    XDG_STATE_HOME: join(home, 'state'),
    XDG_CACHE_HOME: join(home, 'cache'),
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    MILLRACE_DEMO: 'native',
    // Tests start the command hundreds of times.
    NODE_COMPILE_CACHE: join(runFolder(), 'compiled'),
  }
}

export async function spawnMillrace(args: string[], options: CliOptions = {}): Promise<RunningCli> {
  const program = options.program ?? join(await built('cli'), 'out/cli/millrace.js')
  const child = spawn(program, args, {
    cwd: options.cwd ?? tempDir(),
    env: { ...process.env, ...privateEnv(), ...options.env },
  })
  child.once('exit', onOwnDeath('kill -9 "$1"', String(child.pid)))
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text))
  }
  let result: CliResult | undefined
  return {
    process: child,
    stdout: () => output.stdout,
    stderr: () => output.stderr,
    exited: once(child, 'close').then(() => (result = { code: child.exitCode, ...output })),
    async waitFor(pattern) {
      for (;;) {
        const match = output.stdout.match(pattern) ?? output.stderr.match(pattern)
        if (match) return match
        if (result) throw new Error(`millrace ended without printing ${pattern}:\n${result.stdout}${result.stderr}`)
        await sleep(25)
      }
    },
  }
}

export async function millrace(args: string[], options?: CliOptions): Promise<CliResult> {
  const running = await spawnMillrace(args, options)
  running.process.stdin?.end()
  return running.exited
}
