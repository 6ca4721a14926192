import { createHash, randomBytes } from 'node:crypto'

const COOKIE = 'millrace'
const PATH = /^\/s-[\w-]+(?=\/)/

const random = (bytes: number): string => randomBytes(bytes).toString('base64url')
/** Secrets are compared by digest, so that timing tells nothing of them. */
const digest = (secret: string): string => createHash('sha256').update(secret).digest('hex')

/**
 * Who may use `millrace ui`. A token admits one browser, once. Browsers send a cookie to every port of a host, so the
 * session's cookie is bound to a random path, which other servers on this machine cannot know.
 */
export class Sessions {
  token = random(24)
  private readonly admitted = new Set<string>()

  /** Spends the token and makes the next. Undefined if it is not the current one. */
  redeem(token: string): { path: string; cookie: string } | undefined {
    if (digest(token) !== digest(this.token)) return undefined
    this.token = random(24)
    const path = `/s-${random(9)}/`
    const secret = random(24)
    this.admitted.add(digest(secret))
    return { path, cookie: `${COOKIE}=${secret}; Path=${path}; HttpOnly; SameSite=Strict` }
  }

  admits(cookies = ''): boolean {
    return cookies
      .split(/; */)
      .some((pair) => pair.startsWith(`${COOKIE}=`) && this.admitted.has(digest(pair.slice(COOKIE.length + 1))))
  }
}

export function withoutSessionPath(path: string): string {
  return path.replace(PATH, '')
}
