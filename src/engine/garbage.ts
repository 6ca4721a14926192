import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/** From this size on, the dead copies of one value outweigh all else that the engine holds. */
export const LARGE_BYTES = 4 << 20

let collect: (() => void) | undefined

/**
 * A large value is copied several times on its way, and V8 lets many such copies pile up before it frees them. Call this
 * between the steps. It takes some tens of milliseconds, so it is not for values of a usual size.
 */
export function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString('--expose-gc')
    collect = runInNewContext('gc') as () => void
  }
  collect()
}
