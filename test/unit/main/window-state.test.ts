import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { readWindowState } from '../../../src/main/window-state'
import { tempDir } from '../../rig/workspace'

const LAPTOP = { x: 0, y: 0, width: 1440, height: 900 }
const MONITOR = { x: 1440, y: 0, width: 2560, height: 1440 }

function saved(text: string): string {
  const file = join(tempDir(), 'window.json')
  writeFileSync(file, text)
  return file
}

it('keeps a position only while its screen is there', () => {
  const size = { width: 1000, height: 700, maximized: false }
  const file = saved(JSON.stringify({ x: 2000, y: 100, ...size }))
  expect(readWindowState(file, [LAPTOP, MONITOR])).toEqual({ x: 2000, y: 100, ...size })
  expect(readWindowState(file, [LAPTOP])).toEqual(size)
})

it.each(['', '{"x":1', '{"x":0,"y":0,"width":-5,"height":9,"maximized":true}'])(
  'ignores the damaged file %j',
  (text) => {
    expect(readWindowState(saved(text), [LAPTOP])).toEqual({})
  },
)
