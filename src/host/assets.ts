import { readFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { lookup } from 'mrmime'

/** Naive UI and CodeMirror write their styles at run time. Scripts are never inline. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self' data:",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

export const SECURITY_HEADERS = {
  'content-security-policy': POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
}

export interface Asset {
  status: number
  headers: Record<string, string>
  body: Buffer<ArrayBuffer> | string
}

/** A file of the built renderer. The path is not decoded, since the build's names need no escaping. */
export async function readAsset(renderer: string, urlPath: string): Promise<Asset> {
  const path = urlPath === '/' ? '/index.html' : posix.join('/', urlPath)
  const body = /^[\w./-]+$/.test(path) && (await readFile(join(renderer, path)).catch(() => undefined))
  const type = (body && lookup(path)) || 'text/plain'
  return {
    status: body ? 200 : 404,
    headers: { ...SECURITY_HEADERS, 'content-type': type },
    body: body || 'Not found.\n',
  }
}
