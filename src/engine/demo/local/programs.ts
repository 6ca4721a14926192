import { execFile, type ExecFileOptions } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { MillraceError } from '../../errors'

const NOBODY = 65534

export const isRoot = process.getuid?.() === 0

/** Spawn options for a server: none of them agrees to run as root. */
export const serverUser = isRoot ? { uid: NOBODY, gid: NOBODY } : {}

export function findProgram(...names: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/bin', '/opt/homebrew/bin']
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path))
}

/** Runs a program to its end and gives its output. `env` adds to this process's environment. */
export async function runProgram(program: string, args: string[], options: ExecFileOptions = {}): Promise<string> {
  try {
    const env = { ...process.env, ...options.env }
    const running = promisify(execFile)(program, args, { maxBuffer: 64 << 20, ...options, env, encoding: 'utf8' })
    running.child.stdin?.end()
    return (await running).stdout
  } catch (cause) {
    const { stdout = '', stderr = '', message } = cause as Error & { stdout?: string; stderr?: string }
    const lastLines = (stderr.trim() || stdout.trim() || message).split('\n').slice(-8).join('\n')
    throw new MillraceError('unsupported', `${program} failed: ${lastLines}`, {
      remedy: 'Mend the cause that it names, then try again.',
      cause,
    })
  }
}

/** Lets the servers' user write to a folder. */
export async function giveToServerUser(folder: string): Promise<void> {
  if (isRoot) await runProgram('chown', ['-R', `${NOBODY}:${NOBODY}`, folder])
}
