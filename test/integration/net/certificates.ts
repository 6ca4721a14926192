import { execFileSync } from 'node:child_process'
import { X509Certificate } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempDir } from '../../rig'

export interface Certificate {
  certFile: string
  keyFile: string
  cert: string
  key: string
  fingerprint: string
}

/** Self-signed without an `issuer`. With `names`, such as `IP:127.0.0.1`, it is no authority. */
export function certificate(
  subject: string,
  { issuer, names }: { issuer?: Certificate; names?: string } = {},
): Certificate {
  const folder = tempDir()
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')]
  // Without key identifiers, only the signature ties a certificate to its authority.
  const extensions = ['subjectKeyIdentifier=none', 'authorityKeyIdentifier=none', `basicConstraints=CA:${!names}`]
  if (names) extensions.push(`subjectAltName=${names}`)
  const config = join(folder, 'config')
  writeFileSync(config, '[req]\ndistinguished_name = req\n')
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${subject}`.split(' ')
  const signer = issuer ? ['-CA', issuer.certFile, '-CAkey', issuer.keyFile] : []
  const options = ['-keyout', keyFile, '-out', certFile, ...signer, ...extensions.flatMap((text) => ['-addext', text])]
  execFileSync('openssl', [...request, '-config', config, ...options], { stdio: 'pipe' })
  const [cert, key] = [readFileSync(certFile, 'utf8'), readFileSync(keyFile, 'utf8')]
  return { certFile, keyFile, cert, key, fingerprint: new X509Certificate(cert).fingerprint256 }
}
