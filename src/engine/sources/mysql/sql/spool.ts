import { randomUUID } from 'node:crypto'
import { closeSync, ftruncateSync, openSync, readSync, statfsSync, unlinkSync, writeSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MillraceError } from '../../../errors'

const IN_MEMORY_BYTES = 1 << 20
const READ_BYTES = 1 << 18
/** Left for the state folder and for other programs, which may share the disk. */
const RESERVE_BYTES = 128 << 20
const CHECK_EVERY_BYTES = 16 << 20

/**
 * A queue of bytes that never makes its writer wait: what the reader has not taken goes to a temporary file. The file
 * loses its name before anything is written, so no other program can open it, and a crash leaves nothing behind.
 */
export class Spool {
  /** Older than all that is in the file. */
  private chunks: Buffer[] = []
  private chunkBytes = 0
  private file?: number
  private readAt = 0
  private writeAt = 0
  private unchecked = Infinity

  write(chunk: Buffer): void {
    if (this.writeAt === 0 && this.chunkBytes < IN_MEMORY_BYTES) {
      this.chunks.push(chunk)
      this.chunkBytes += chunk.length
      return
    }
    this.onDisk((file) => {
      if ((this.unchecked += chunk.length) > CHECK_EVERY_BYTES) {
        this.unchecked = 0
        const { bavail, bsize } = statfsSync(tmpdir())
        if (bavail * bsize < RESERVE_BYTES) throw new Error(`less than ${RESERVE_BYTES >> 20} MB is free`)
      }
      for (let at = 0; at < chunk.length;) at += writeSync(file, chunk, at, chunk.length - at, this.writeAt + at)
      this.writeAt += chunk.length
    })
  }

  /** The oldest bytes, a megabyte or so at most. Empty if there are none yet. */
  read(): Buffer[] {
    if (this.chunks.length > 0 || this.writeAt === 0) {
      this.chunkBytes = 0
      return this.chunks.splice(0)
    }
    return this.onDisk((file) => {
      const chunk = Buffer.allocUnsafe(Math.min(READ_BYTES, this.writeAt - this.readAt))
      const length = readSync(file, chunk, 0, chunk.length, this.readAt)
      if ((this.readAt += length) === this.writeAt) ftruncateSync(file, (this.readAt = this.writeAt = 0))
      return [chunk.subarray(0, length)]
    })
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file)
    this.file = undefined
  }

  private onDisk<T>(work: (file: number) => T): T {
    try {
      if (this.file === undefined) {
        const path = join(tmpdir(), `millrace-${randomUUID()}`)
        this.file = openSync(path, 'wx+', 0o600)
        unlinkSync(path)
      }
      return work(this.file)
    } catch (cause) {
      const message = `Rows that wait for the target cannot be kept in ${tmpdir()}: ${(cause as Error).message}.`
      throw new MillraceError('query-failed', message, {
        cause,
        remedy:
          'Free space there, or set TMPDIR (TEMP on Windows) to a folder with room for all the rows. A table with a key needs none.',
      })
    }
  }
}
