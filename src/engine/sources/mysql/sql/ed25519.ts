import { createHash } from 'node:crypto'

const sha512 = (...parts: Uint8Array[]): Buffer => createHash('sha512').update(Buffer.concat(parts)).digest()

/**
 * MariaDB's `client_ed25519` login: an Ed25519 signature (RFC 8032) of the server's challenge. The password takes the
 * place of the 32-byte private key, whatever its length, so no library's own `sign` can make it.
 */
export async function signChallenge(password: string, challenge: Buffer): Promise<Buffer> {
  const { BASE, Fn } = (await import('@noble/curves/ed25519.js')).ed25519.Point
  const scalarOf = (bytes: Buffer): bigint => Fn.create(BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`))
  const key = sha512(Buffer.from(password))
  key[0]! &= 248
  key[31] = (key[31]! & 63) | 64
  const secret = scalarOf(key.subarray(0, 32))
  const nonce = scalarOf(sha512(key.subarray(32), challenge))
  const commitment = BASE.multiply(nonce).toBytes()
  const digest = scalarOf(sha512(commitment, BASE.multiply(secret).toBytes(), challenge))
  return Buffer.concat([commitment, Fn.toBytes(Fn.add(nonce, Fn.mul(digest, secret)))])
}
