import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import open from 'open'
import { MillraceError } from '../engine/errors'
import { type Engine, startEngine } from '../host/engine'
import { openKeychain } from '../host/keychain'
import { serveUi } from '../host/ui-server'
import { EXIT, stateFolder, stopSignal } from './session'

export interface UiFlags {
  state?: string
  port?: number
  open?: boolean
}

/** This file is bundled into out/cli, beside out/renderer. */
const RENDERER = fileURLToPath(new URL('../renderer', import.meta.url))

const hasDisplay = (): boolean =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

/** Serves the app until a signal. `prepare` runs before the link is shown. */
export async function serveUntilStopped(
  flags: UiFlags,
  prepare?: (engine: Engine, stopped: AbortSignal) => Promise<void>,
): Promise<number> {
  if (!existsSync(join(RENDERER, 'index.html'))) {
    throw new MillraceError('not-found', 'This copy of Millrace has no built interface.', {
      remedy: 'Run npm run build in its folder.',
    })
  }
  const stopped = stopSignal()
  const engine = await startEngine({ stateDir: stateFolder(flags), keychain: await openKeychain() })
  try {
    const onNewLink = (link: string): void => console.log(`A browser has connected. For another, open ${link}`)
    const server = await serveUi({ engine, renderer: RENDERER, port: flags.port, onNewLink })
    try {
      await prepare?.(engine, stopped)
      if (stopped.aborted) return EXIT.clean
      console.log(`Open ${server.link()}\nThe link works once. Press Ctrl+C to stop.`)
      // The link is on the screen, so a browser that does not open is no failure.
      if (flags.open !== false && process.stdout.isTTY && hasDisplay()) open(server.link()).catch(() => {})
      await once(stopped, 'abort')
      return EXIT.clean
    } finally {
      await server.close()
    }
  } finally {
    await engine.close()
  }
}

export function ui(flags: UiFlags): Promise<number> {
  return serveUntilStopped(flags)
}
