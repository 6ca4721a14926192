import { readFileSync, writeFileSync } from 'node:fs'
import type { BrowserWindow, Rectangle } from 'electron'
import { z } from 'zod'

const savedSchema = z.object({
  x: z.int(),
  y: z.int(),
  width: z.int().positive(),
  height: z.int().positive(),
  maximized: z.boolean(),
})
/** This much of the title bar must be on a screen for the user to grab it. */
const GRIP = 80

export type WindowState = Partial<z.infer<typeof savedSchema>>

/** Forgets a position that is no longer on any of the screens. */
export function readWindowState(file: string, screens: Rectangle[]): WindowState {
  try {
    const { x, y, ...size } = savedSchema.parse(JSON.parse(readFileSync(file, 'utf8')))
    const reachable = screens.some(
      (area) =>
        x + size.width >= area.x + GRIP &&
        x <= area.x + area.width - GRIP &&
        y >= area.y - 8 &&
        y <= area.y + area.height - GRIP,
    )
    return reachable ? { x, y, ...size } : size
  } catch {
    return {}
  }
}

export function keepWindowState(file: string, window: BrowserWindow): void {
  window.on('close', () => {
    try {
      writeFileSync(file, JSON.stringify({ ...window.getNormalBounds(), maximized: window.isMaximized() }))
    } catch {
      // A full disk must not keep the window from closing.
    }
  })
}
