import type { ChannelOptions } from 'birpc'
import type { DesktopShell } from '../../engine/api'

export interface LinkListener {
  opened(channel: ChannelOptions): void
  /** `refused`: the server does not know this browser, and trying again is of no use. */
  closed(refused: boolean): void
}

const REFUSED = 4401
const RETRY_MS = 1000

/** The main process sends a fresh port after each start of the engine. */
export function connectByPort(shell: DesktopShell, listener: LinkListener): void {
  window.addEventListener('message', ({ source, data, ports: [port] }) => {
    if (source !== window) return
    if (data === 'millrace:engine-down') listener.closed(false)
    if (data !== 'millrace:port' || !port) return
    listener.opened({
      post: (message) => port.postMessage(message),
      on: (receive) => (port.onmessage = (event) => receive(event.data)),
      off: () => port.close(),
    })
  })
  shell.connect()
}

/** The socket is relative to the page, since the session's cookie is bound to the page's path. */
export function connectBySocket(listener: LinkListener): void {
  const socket = new WebSocket(new URL('engine', location.href).href.replace(/^http/, 'ws'))
  socket.onopen = () =>
    listener.opened({
      post: (message) => socket.send(message),
      on: (receive) => (socket.onmessage = (event) => receive(event.data)),
      serialize: JSON.stringify,
      deserialize: JSON.parse,
    })
  socket.onclose = ({ code }) => {
    listener.closed(code === REFUSED)
    if (code !== REFUSED) setTimeout(() => connectBySocket(listener), RETRY_MS)
  }
}
