import type { SourceSpec, TargetSpec } from '../model/task'
import { addressOf } from '../task/secrets'

/** Where a server is, whoever logs in. Behind a tunnel, `localhost` is the SSH server's. */
export function placeOf(spec: SourceSpec | TargetSpec): string {
  const place = addressOf(spec).replace(/^.*@/s, '')
  return spec.ssh ? `${place} through ${spec.ssh.host.toLowerCase()}` : place
}
