import { isDeepStrictEqual } from 'node:util'
import { accountOf, addressOf, SECRET_SLOTS, type SecretSlot, type Spec, splitSecrets, waiversOf } from './secrets'

const tunnelOf = ({ ssh }: Spec): string | undefined => ssh && `${ssh.user}@${ssh.host.toLowerCase()}:${ssh.port ?? 22}`

function feedOf(original: Spec): unknown[] {
  const { spec } = splitSecrets(original)
  const feed = spec.kind === 'tidb' ? spec.changefeed : undefined
  return [feed?.brokers?.toSorted(), feed?.topic, feed?.directory, feed?.api, feed?.sinkUri]
}

/** Whether `after` may lead to other data than `before`: by its address, user, tunnel or changefeed. */
export function isRepointed(before: Spec, after: Spec): boolean {
  const placeOf = (spec: Spec): unknown => [addressOf(spec), tunnelOf(spec), feedOf(spec)]
  return !isDeepStrictEqual(placeOf(before), placeOf(after))
}

/** Whether any server at the address would be sent the login. */
function trustsAnyServer(spec: Spec): boolean {
  const encrypted = 'url' in spec ? [spec.url].flat().some((url) => /^https:/i.test(url)) : Boolean(spec.tls)
  const { verify, fingerprint } = spec.tls || {}
  return !encrypted || (verify === false && !fingerprint)
}

/** The secrets that an edit of a connection keeps: those that can reach nobody whom they could not reach before. */
export function inheritedSlots(before: Spec, after: Spec): SecretSlot[] {
  // Nothing goes through a tunnel until its host key is confirmed, so confirming the first one only completes it.
  const ssh = before.ssh && { ...before.ssh, hostKey: before.ssh.hostKey ?? after.ssh?.hostKey }
  const weakened = waiversOf(after).some((waiver) => !waiversOf(before).includes(waiver))
  const trust = { tls: after.tls, allowPublicKeyRetrieval: 'host' in after && after.allowPublicKeyRetrieval }
  const completed = { ...before, ssh, ...(trustsAnyServer(before) && !weakened && trust) } as Spec
  // A changefeed is never sent the database's password.
  const sameFeed = before.kind === 'tidb' && after.kind === 'tidb' && { changefeed: after.changefeed }
  return SECRET_SLOTS.filter(
    (slot) => accountOf({ ...completed, ...(slot === 'password' && sameFeed) }, slot) === accountOf(after, slot),
  )
}
