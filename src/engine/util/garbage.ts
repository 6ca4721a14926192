import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/** From this size on, the dead copies of one value outweigh all else that the engine holds. */
export const LARGE_BYTES = 4 << 20

type Collect = (options?: { type: 'minor' }) => void

let collect: Collect | undefined

/**
 * A large value is copied several times on its way, and V8 lets many such copies pile up before it frees them. Call this
 * between the steps. It takes some tens of milliseconds, so it is not for values of a usual size.
 */
export function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString('--expose-gc')
    collect = runInNewContext('gc') as Collect
  }
  collect()
  // The first only starts to free the memory of buffers. The second waits for that.
  collect({ type: 'minor' })
}

/** Memory that costs nothing until it is written to, and that `release` gives back at once. */
export function releasable(bytes: number): Buffer {
  return Buffer.from(new ArrayBuffer(bytes, { maxByteLength: bytes }), 0, bytes)
}

/** Empties every view of a buffer from `releasable`. It leaves any other buffer alone. */
export function release({ buffer }: Buffer): void {
  if (buffer instanceof ArrayBuffer && buffer.resizable) buffer.resize(0)
}
