import { createHash } from 'node:crypto'
import { Duplex } from 'node:stream'
import ssh2, { type Client, type ClientChannel, type ConnectConfig } from 'ssh2'
import { MillraceError } from '../errors'
import type { SshSpec } from '../model/connection-spec'
import { type Address, formatAddress } from './address'
import { defect, networkError, timedOut, UntrustedError } from './errors'
import { readKeyFile } from './key-file'

const KEEP_ALIVE_MS = 10_000
/** SSH_OPEN_ADMINISTRATIVELY_PROHIBITED, of RFC 4254. */
const PROHIBITED = 1

const reset = (cause: unknown): Error => Object.assign(new Error('reset', { cause }), { code: 'ECONNRESET' })

/** ssh2 reports a failed session with plain errors, so any other kind was thrown by mistake. */
const isThrown = (error: unknown): boolean => error instanceof TypeError || error instanceof RangeError

/** One SSH login, which carries any number of connections. */
export class Tunnel {
  private readonly sockets = new Set<Duplex>()

  private constructor(
    private readonly client: Client,
    private readonly timeoutMs: number,
  ) {}

  /** The host key is checked before any credential is sent. `onEnd` is called once the tunnel is of no more use. */
  static async open(
    ssh: SshSpec,
    dial: (address: Address) => Promise<Duplex>,
    timeoutMs: number,
    onEnd: () => void,
  ): Promise<Tunnel> {
    const address = { host: ssh.host, port: ssh.port ?? 22 }
    const credentials = await credentialsOf(ssh)
    const sock = await dial(address)
    const client = new ssh2.Client()
    const tunnel = new Tunnel(client, timeoutMs)
    let refusal: MillraceError | undefined
    await new Promise<void>((resolve, reject) => {
      const end = (error?: Error & { level?: string }): void => {
        // A key of the agent's that cannot sign is not the end: the next one is tried.
        if (error?.level === 'agent') return
        reject(refusal ?? loginError(error, ssh, address))
        onEnd()
        sock.destroy()
        for (const socket of tunnel.sockets) socket.destroy(reset(error))
      }
      client.on('ready', resolve).on('error', end).on('close', end)
      client.on('keyboard-interactive', (_name, _help, _language, prompts, answer) =>
        answer(prompts.map(() => ssh.password ?? '')),
      )
      client.connect({
        ...credentials,
        sock,
        username: ssh.user,
        readyTimeout: timeoutMs * 2,
        keepaliveInterval: KEEP_ALIVE_MS,
        hostVerifier: (key: Buffer) => !(refusal = refuseHostKey(key, ssh)),
      })
    })
    return tunnel
  }

  forward(address: Address): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      let late = false
      const timer = setTimeout(() => {
        late = true
        reject(timedOut(address))
      }, this.timeoutMs)
      const opened = (error: unknown, channel?: ClientChannel): void => {
        clearTimeout(timer)
        if (!channel) return reject(forwardError(error, address))
        if (late) return channel.close()
        const socket = new TunnelSocket(channel)
        this.sockets.add(socket.once('close', () => this.sockets.delete(socket)))
        resolve(socket)
      }
      try {
        this.client.forwardOut('127.0.0.1', 0, address.host, address.port, opened)
      } catch (error) {
        opened(error)
      }
    })
  }
}

/** Gives a channel the manners of a socket: ssh2's own `destroy` waits for the far end, and drops the error. */
class TunnelSocket extends Duplex {
  constructor(private readonly channel: ClientChannel) {
    super({ allowHalfOpen: false })
    channel.on('data', (chunk: Buffer) => this.push(chunk) || channel.pause())
    channel.on('end', () => this.push(null))
    channel.on('error', (cause: Error) => this.destroy(reset(cause)))
  }

  override _read(): void {
    this.channel.resume()
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    this.channel.write(chunk, done)
  }

  override _final(done: () => void): void {
    this.channel.end()
    done()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.channel.removeAllListeners('data').resume().close()
    done(error)
  }

  // Drivers call these on whatever they are given. The tunnel's own socket has the settings.
  readonly setNoDelay = (): this => this
  readonly setKeepAlive = (): this => this
  readonly setTimeout = (): this => this
  readonly ref = (): this => this
  readonly unref = (): this => this
}

async function credentialsOf(ssh: SshSpec): Promise<ConnectConfig> {
  if (ssh.auth === 'password') {
    if (ssh.password !== undefined) return { password: ssh.password, tryKeyboard: true }
    throw new MillraceError('secret-missing', `The SSH password of ${ssh.user}@${ssh.host} is not known.`)
  }
  if (ssh.auth === 'agent') {
    const agent = process.env.SSH_AUTH_SOCK ?? (process.platform === 'win32' && '\\\\.\\pipe\\openssh-ssh-agent')
    if (agent) return { agent }
    throw new MillraceError('login-failed', 'No SSH agent is running: SSH_AUTH_SOCK is not set.', {
      remedy: 'Start an agent, or log in with a key file.',
    })
  }
  if (!ssh.keyFile) throw new MillraceError('bad-task', 'An SSH login by key needs ssh.keyFile.')
  const privateKey = await readKeyFile(ssh.keyFile, 'SSH key')
  const key = ssh2.utils.parseKey(privateKey, ssh.password)
  if (key instanceof Error || !key.isPrivateKey()) {
    const cause = key instanceof Error ? key.message : 'it is a public key'
    throw new MillraceError('login-failed', `The SSH key ${ssh.keyFile} cannot be used: ${cause}.`, {
      remedy: 'Give the private key, and its passphrase if it has one.',
    })
  }
  return { privateKey, passphrase: ssh.password }
}

function refuseHostKey(key: Buffer, ssh: SshSpec): MillraceError | undefined {
  const fingerprint = `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`
  if (fingerprint === ssh.hostKey?.trim().replace(/=+$/, '')) return undefined
  const [fault, remedy] = ssh.hostKey
    ? ['has changed', 'Someone may be in between. Confirm the new key only if its administrator replaced it.']
    : ['is not confirmed', "Compare it with the server's own (ssh-keygen -l), then confirm it or set ssh.hostKey."]
  const message = `The key of the SSH server ${ssh.host} ${fault}: it is ${fingerprint}.`
  return new UntrustedError('host-key-unknown', message, fingerprint, remedy)
}

function loginError(error: (Error & { level?: string }) | undefined, ssh: SshSpec, address: Address): MillraceError {
  const server = `The SSH server ${formatAddress(address)}`
  if (error?.level === 'client-authentication') {
    const offered = ssh.auth === 'agent' ? "agent's keys" : ssh.auth
    return new MillraceError('login-failed', `${server} refused the ${offered} of ${ssh.user}.`)
  }
  if (error?.level === 'client-timeout') return timedOut(address, error)
  if (isThrown(error)) return defect(error)
  const cause = networkError(error, address)?.message ?? error?.message ?? 'it closed the connection.'
  return new MillraceError('tunnel-failed', `${server} did not open a session: ${cause}`, { cause: error })
}

function forwardError(cause: unknown, address: Address): MillraceError {
  if (isThrown(cause)) return defect(cause)
  const { reason } = cause as { reason?: unknown }
  const where = formatAddress(address)
  if (reason === PROHIBITED) {
    return new MillraceError('forbidden', `The SSH server does not allow forwarding to ${where}.`, {
      remedy: 'Set AllowTcpForwarding and PermitOpen in its sshd_config.',
      cause,
    })
  }
  if (typeof reason !== 'number') return new MillraceError('tunnel-failed', 'The SSH tunnel was closed.', { cause })
  return new MillraceError('unreachable', `The SSH server cannot reach ${where}.`, {
    remedy: 'Give the host and port as the SSH server sees them.',
    cause,
  })
}
