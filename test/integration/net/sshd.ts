import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { freePort } from '../../../src/engine/demo/local/daemon'
import type { SshSpec } from '../../../src/engine/model/task'
import { tempDir } from '../../rig/workspace'

const SSHD = '/usr/sbin/sshd'
export const hasSshd = existsSync(SSHD)

export interface Sshd {
  /** Logs in by key, with the host key confirmed. */
  spec: SshSpec & { port: number; keyFile: string }
  /** Another authorized key, whose passphrase is `open sesame`. */
  lockedKeyFile: string
  /** A key that the server does not know. */
  strangeKeyFile: string
  stop(): void
}

/** OpenSSH on loopback, which lets the current user in and forwards only to these ports of loopback. */
export async function startSshd(forwardTo: number[]): Promise<Sshd> {
  const folder = tempDir()
  const keygen = (name: string, passphrase = ''): string => {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-a', '1', '-f', join(folder, name)])
    return join(folder, name)
  }
  const [hostKey, keyFile, lockedKeyFile] = [keygen('host'), keygen('user'), keygen('locked', 'open sesame')]
  writeFileSync(join(folder, 'authorized'), [keyFile, lockedKeyFile].map((key) => readFileSync(`${key}.pub`)).join(''))
  const port = await freePort()
  const options = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${hostKey}`,
    `AuthorizedKeysFile ${join(folder, 'authorized')}`,
    `PermitOpen ${forwardTo.map((port) => `127.0.0.1:${port}`).join(' ')}`,
    ...[
      'StrictModes no',
      'PidFile none',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
      'MaxSessions 0',
    ],
  ]
  writeFileSync(join(folder, 'config'), options.join('\n'))
  // Run as root, sshd wants the folder that its service would have made.
  if (userInfo().uid === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true })
  const daemon: ChildProcess = spawn(SSHD, ['-D', '-e', '-f', join(folder, 'config')])
  const [line] = await once(daemon.stderr!, 'data')
  if (!String(line).includes('listening')) throw new Error(`sshd did not start: ${line}`)
  daemon.stderr!.resume()
  const fingerprint = execFileSync('ssh-keygen', ['-l', '-f', `${hostKey}.pub`])
    .toString()
    .split(' ')[1]
  return {
    spec: { host: '127.0.0.1', port, user: userInfo().username, auth: 'key', keyFile, hostKey: fingerprint },
    lockedKeyFile,
    strangeKeyFile: keygen('strange'),
    stop: () => void daemon.kill(),
  }
}
