import { exclusively } from '../../src/engine/demo/local/folder'
import { findProgram, isRoot, runProgram } from '../../src/engine/demo/local/programs'
import { Unavailable } from './servers'

/** The Debian packages that hold each program which tests drive. */
const PACKAGES = {
  chromium: 'chromium fonts-dejavu-core',
  Xvfb: 'xvfb fonts-dejavu-core',
  'dbus-daemon': 'dbus',
  'gnome-keyring-daemon': 'gnome-keyring libsecret-1-0',
  sshd: 'openssh-server',
}

export type SystemProgram = keyof typeof PACKAGES
export const SYSTEM_PROGRAMS = Object.keys(PACKAGES) as SystemProgram[]

/** Gives the programs' paths. Root has the missing ones installed; anyone else is told what to install. */
export async function systemPrograms(...names: SystemProgram[]): Promise<string[]> {
  const missing = (): string[] =>
    names.filter((name) => !findProgram(name)).flatMap((name) => PACKAGES[name].split(' '))
  if (missing().length > 0) {
    if (!isRoot || !findProgram('apt-get'))
      throw new Unavailable(`Install these packages first: ${missing().join(' ')}`)
    await exclusively('apt', async () => {
      if (missing().length === 0) return
      const env = { DEBIAN_FRONTEND: 'noninteractive' }
      await runProgram('apt-get', ['update'], { env })
      const options = [
        '--yes',
        '--no-install-recommends',
        '-o',
        'DPkg::Lock::Timeout=600',
        '-o',
        'DPkg::Options::=--force-unsafe-io',
      ]
      await runProgram('apt-get', ['install', ...options, ...missing()], { env })
    })
  }
  return names.map((name) => findProgram(name)!)
}
