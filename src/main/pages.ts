/** Where the window's page comes from, and all that it may not do. */
import { join } from 'node:path'
import { app, protocol, session, type WebFrameMain } from 'electron'
import { readAsset } from '../host/assets'

const SCHEME = 'millrace'
const developmentServer = app.isPackaged ? undefined : process.env.ELECTRON_RENDERER_URL

/** A scheme of its own, because to a page from file: every file on the disk is 'self'. */
export const PAGE_URL = developmentServer ? `${developmentServer}/` : `${SCHEME}://app/`

export function isOwnPage(frame: WebFrameMain | null): boolean {
  return frame !== null && frame.parent === null && frame.url.startsWith(PAGE_URL)
}

/** Must run before the app is ready. */
export function confinePages(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ])
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }))
    // The page may load itself again, and nothing else.
    contents.on('will-frame-navigate', (event) => {
      if (event.url.split('#')[0] !== PAGE_URL) event.preventDefault()
    })
    contents.on('will-attach-webview', (event) => event.preventDefault())
  })
}

export function servePages(): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const { body, ...init } = await readAsset(join(app.getAppPath(), 'out/renderer'), new URL(url).pathname)
    return new Response(body, init)
  })
  const allowed = (permission: string): boolean => permission === 'clipboard-sanitized-write'
  session.defaultSession.setPermissionCheckHandler((_contents, permission) => allowed(permission))
  session.defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(allowed(permission)))
  // The spell checker would download dictionaries.
  session.defaultSession.setSpellCheckerLanguages([])
}
