import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { stopDaemon, untilReady } from '../../src/engine/demo/local/daemon'
import { runProgram } from '../../src/engine/demo/local/programs'
import { onOwnDeath } from '../../src/engine/demo/local/scratch'
import { privateEnv } from './cli'
import { systemPrograms } from './system'
import { tempDir } from './workspace'

export interface DesktopSession {
  home: string
  env: Record<string, string>
  close(): Promise<void>
}

/** A Linux desktop of a test's own: a home folder, a display, a session bus and an unlocked keychain. */
export async function openSession(): Promise<DesktopSession> {
  const [xvfb, dbus, keyring] = await systemPrograms('Xvfb', 'dbus-daemon', 'gnome-keyring-daemon')
  const home = tempDir()
  const bus = `unix:path=${join(home, 'bus')}`
  const env = {
    ...privateEnv(home),
    XDG_RUNTIME_DIR: home,
    XDG_SESSION_TYPE: 'x11',
    WAYLAND_DISPLAY: '',
    DISPLAY: '',
    DBUS_SESSION_BUS_ADDRESS: bus,
    DBUS_SYSTEM_BUS_ADDRESS: bus,
    NO_AT_BRIDGE: '1',
  }
  const children: ChildProcessWithoutNullStreams[] = []

  function start(program: string, ...args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn(program, args, { env: { ...process.env, ...env }, detached: true })
    child.once('exit', onOwnDeath('kill "-$1"', String(child.pid))).stderr.resume()
    children.push(child)
    return child
  }

  const [display] = await once(
    start(xvfb!, ...'-displayfd 1 -screen 0 1440x900x24 -nolisten tcp'.split(' ')).stdout,
    'data',
  )
  env.DISPLAY = `:${parseInt(String(display))}`
  await once(start(dbus!, '--session', '--nofork', '--print-address', `--address=${bus}`).stdout, 'data')
  start(keyring!, '--foreground', '--unlock', '--components=secrets').stdin.end('unlock')
  // Asking the keychain itself too early would have the bus start a second, locked one.
  const owner =
    '--print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets'
  await untilReady('gnome-keyring', () => runProgram('dbus-send', owner.split(' '), { env }).then(Boolean))

  return {
    home,
    env,
    close: async () => void (await Promise.all(children.map((child) => stopDaemon(child, 'SIGTERM')))),
  }
}
