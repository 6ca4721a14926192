import type { Write, WriteFailure } from '../../model/target'
import { write } from './bulk'
import { findIndex } from './catalog'
import type { Cluster } from './cluster'
import type { SearchIndex } from './destination'
import { type FallbackLevel, FallbackValues } from './fallback-values'

const indexOf = ({ destination }: Write): SearchIndex => destination as SearchIndex

function attempted(one: Write, attempt: FallbackLevel): Write {
  const { standIns } = indexOf(one)
  if (!standIns || (attempt === 'shapes' && !standIns.mendsShapes)) return one
  const { destination, id, body } = one
  return { destination, id, body: body && standIns.of(body, attempt) }
}

/** Writes, and sends a refused document again with stand-ins for its JSON. A refused write has used up no version. */
export async function writeFitted(
  cluster: Cluster,
  writes: readonly Write[],
  version: number,
): Promise<WriteFailure[]> {
  const mends = writes.some((one) => indexOf(one).standIns?.mendsShapes)
  let failures = await write(cluster, mends ? writes.map((one) => attempted(one, 'shapes')) : writes, version)
  const refused = (): WriteFailure[] =>
    failures.filter(({ at, code }) => code === 'document-refused' && indexOf(writes[at]!).standIns)

  for (const index of new Set(refused().map(({ at }) => indexOf(writes[at]!)))) {
    const found = index.standIns!.undecided && (await findIndex(cluster, index.address))
    if (found) index.standIns = new FallbackValues(found.mapping)
  }
  for (const attempt of ['fitted', 'bare'] as const) {
    const again = refused()
      .map(({ at }) => ({ at, one: attempted(writes[at]!, attempt) }))
      .filter(({ at, one }) => one.body !== writes[at]!.body)
    if (again.length === 0) continue
    const resent = new Set(again.map(({ at }) => at))
    const left = await write(
      cluster,
      again.map(({ one }) => one),
      version,
    )
    failures = [
      ...failures.filter(({ at }) => !resent.has(at)),
      ...left.map((failure) => ({ ...failure, at: again[failure.at]!.at })),
    ].sort((one, other) => one.at - other.at)
  }
  return failures
}
