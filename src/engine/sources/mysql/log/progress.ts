import { EVENT, HEADER, isGtidEvent, secondsOf, sizeOf, typeOf } from './events'
import { gtidsFrom, type Gtids } from './gtids'
import { compareCoordinates, MAX_OFFSET, offsetAfter, type Coordinates, type BinlogPosition } from './position'

const CHECKSUM_BYTES = 4

/** Where a dump is, and where its last whole transaction ended. */
export class Progress implements Coordinates {
  file: string
  /** The end of the last event. */
  offset: number
  /** A transaction, or a statement that stands alone, has begun and not ended. */
  open = false
  /** Known once the dump has sent its first file's header. */
  born?: number
  private boundary: number
  /** A dump by GTIDs starts at the top of a file, and is known to have skipped the old ones once it sends a new one. */
  private level?: boolean
  private readonly gtids?: Gtids
  private gtidEvent?: Buffer

  /** If `start.ahead`, its GTIDs are exact once the dump has reached `exactAt`. */
  constructor(
    private readonly start: BinlogPosition,
    mariadb: boolean,
    private readonly exactAt?: Coordinates,
  ) {
    this.file = start.file
    this.level = start.level
    this.offset = this.boundary = start.offset
    if (start.gtids !== undefined) this.gtids = gtidsFrom(start.gtids, mariadb)
  }

  /** Takes every event of the dump, before it is interpreted. */
  pass(event: Buffer): void {
    const type = typeOf(event)
    const end = event.readUInt32LE(13)
    if (type === EVENT.rotate) {
      const file = event.toString('utf8', HEADER + 8)
      if (file !== this.file) this.born = undefined
      this.file = file
      this.offset = this.boundary = event.readUIntLE(HEADER, 6)
      return
    }
    if (type === EVENT.heartbeat) {
      // It tells how far the server has skipped over transactions that we have already.
      if (event.toString('utf8', HEADER) === this.file) this.offset = Math.max(this.offset, end)
    } else if (type === EVENT.format) {
      this.born = secondsOf(event)
      this.offset = Math.max(this.offset, end)
    } else if (this.open || end !== 0) {
      // An event that was passed over is longer than what is left of it.
      this.offset = offsetAfter(this.offset, Math.max(event.length, sizeOf(event) - CHECKSUM_BYTES), end)
    }
    if (isGtidEvent(type)) {
      this.open = true
      this.gtidEvent = event
    }
    if (!this.open) this.close()
  }

  /** The open transaction ended with the last event. */
  close(): void {
    if (this.gtidEvent && this.gtids) {
      this.gtids.add(this.gtidEvent)
      this.level = true
    }
    this.gtidEvent = undefined
    this.open = false
    // Past this no dump can start. The file ends within a few transactions, and the place moves on then.
    if (this.offset <= MAX_OFFSET) this.boundary = this.offset
  }

  place(): BinlogPosition {
    const place: BinlogPosition = { server: this.start.server, file: this.file, offset: this.boundary, born: this.born }
    place.gtids = this.gtids?.toString()
    if (this.exactAt && compareCoordinates(place, this.exactAt) < 0) place.ahead = true
    else if (this.level && this.offset <= MAX_OFFSET) place.level = true
    return place
  }
}
