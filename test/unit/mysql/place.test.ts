import { describe, expect, it } from 'vitest'
import { EVENT, HEADER } from '../../../src/engine/sources/mysql/log/events'
import { hasReached, offsetAfter, type BinlogPosition } from '../../../src/engine/sources/mysql/log/position'
import { Progress } from '../../../src/engine/sources/mysql/log/progress'

const UUID = '3e11fa47-71ca-11e1-9e33-c80aa9429562'
const at = (file: string, offset: number, more: Partial<BinlogPosition> = {}): BinlogPosition => ({
  server: 'a',
  file,
  offset,
  ...more,
})

function event(type: number, end: number, body = Buffer.alloc(25)): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(HEADER), body])
  bytes[4] = type
  bytes.writeUInt32LE(end % 2 ** 32, 13)
  return bytes
}

describe('a place in the log', () => {
  it('orders files by number', () => {
    expect(hasReached(at('bin.1000000', 4), at('bin.999999', 900))).toBe(true)
    expect(hasReached(at('bin.999999', 900), at('bin.1000000', 4))).toBe(false)
  })

  it('is compared by GTIDs across servers, holes included', () => {
    const other = (gtids: string): BinlogPosition => at('bin.000001', 4, { server: 'b', gtids })
    const here = at('bin.000009', 4, { gtids: `${UUID}:1-4:6-7` })
    expect([`${UUID}:1-4`, `${UUID}:1-5`].map((gtids) => hasReached(here, other(gtids)))).toEqual([true, false])
    const maria = at('bin.000009', 4, { gtids: '0-1-10,1-2-3' })
    expect(['0-9-10', '0-1-11', '2-1-1'].map((gtids) => hasReached(maria, other(gtids)))).toEqual([true, false, false])
    expect(hasReached({ ...maria, ahead: true }, other('0-1-1'))).toBe(false)
  })

  it('counts on where the 32-bit offset wraps', () => {
    expect(offsetAfter(2 ** 32 - 10, 30, 20)).toBe(2 ** 32 + 20)
    expect(offsetAfter(2 ** 33 + 5, 30, 39)).toBe(2 ** 33 + 39)
  })

  it('is level only once a dump by GTIDs has sent a new transaction', () => {
    const progress = new Progress(at('bin.000001', 9000, { gtids: `${UUID}:1-4` }), false)
    const rotation = Buffer.concat([Buffer.from([4, 0, 0, 0, 0, 0, 0, 0]), Buffer.from('bin.000001')])
    progress.pass(event(EVENT.rotate, 0, rotation))
    progress.pass(event(EVENT.heartbeat, 5000, Buffer.from('bin.000001')))
    expect(progress.place()).not.toHaveProperty('level')
    progress.pass(event(EVENT.gtid, 9044, Buffer.from(`00${UUID.replaceAll('-', '')}0500000000000000`, 'hex')))
    progress.close()
    expect(progress.place()).toMatchObject({ offset: 9044, gtids: `${UUID}:1-5`, level: true })
  })

  it('waits for the next file after a transaction that ends beyond 4 GB', () => {
    const progress = new Progress(at('bin.000001', 1000), false)
    progress.pass(event(EVENT.anonymousGtid, 1044))
    for (let end = 1e9; end <= 5e9; end += 1e9) progress.pass(event(30, end))
    progress.close()
    expect([progress.offset, progress.place().offset]).toEqual([5e9, 1000])
    progress.pass(event(EVENT.rotate, 0, Buffer.from('\x04\0\0\0\0\0\0\0bin.000002')))
    expect(progress.place()).toMatchObject({ file: 'bin.000002', offset: 4 })
  })
})
