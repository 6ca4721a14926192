import { clearScreenDown, cursorTo, moveCursor } from 'node:readline'
import type { Logger } from 'pino'
import type { TaskStatus } from '../engine/api'
import { figures, loadOf, stateWords } from './describe-status'
import { harmless } from './output'

const BAR_WIDTH = 24
const REPORT_EVERY_MS = 10_000

type Screen = NodeJS.WritableStream & { isTTY?: boolean; columns?: number }

export function bar(share: number): string {
  const filled = Math.round(share * BAR_WIDTH)
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${Math.floor(share * 100)}%`
}

/** A log line for people. */
function inWords(line: string): string {
  const { time, level, task, msg, status, ...rest } = JSON.parse(line) as Record<string, unknown>
  const prefix = level === 'info' ? '' : `${level === 'warn' ? 'warning' : level}: `
  const more = Object.keys(rest).length > 0 ? ` ${JSON.stringify(rest)}` : ''
  return `${new Date(time as string).toTimeString().slice(0, 8)} ${task ? `${task}: ` : ''}${prefix}${msg}${more}`
}

/** Standard error during a run: the log, and below it on a terminal a live line for each task. */
export class Progress {
  private readonly live: boolean
  private readonly statuses = new Map<string, TaskStatus>()
  private readonly reported = new Map<string, { at: number; trouble?: string }>()
  private drawn = 0

  constructor(
    private readonly format: 'text' | 'json',
    private readonly screen: Screen = process.stderr,
  ) {
    this.live = format === 'text' && screen.isTTY === true && process.env.TERM !== 'dumb'
  }

  /** Takes pino's lines. */
  write(line: string): void {
    this.erase()
    this.screen.write(this.format === 'json' ? line : `${harmless(inWords(line))}\n`)
    this.draw()
  }

  /** Logs each new reason to retry, and where there is no terminal, a load's progress now and then. */
  show(status: TaskStatus, log: Logger): void {
    const { name: task, state, at, tables, sources, ...numbers } = status
    const last = this.reported.get(task) ?? { at }
    const trouble =
      state.kind === 'retrying' ? `${state.problem.message} Trying again. ${state.problem.remedy}` : undefined
    const due = !this.live && state.kind === 'running' && loadOf(status) && at - last.at >= REPORT_EVERY_MS
    this.reported.set(task, { at: due ? at : last.at, trouble })
    if (trouble && trouble !== last.trouble) log.warn({ task }, trouble)
    if (due) log.info({ task, status: numbers }, `Loading: ${figures(status)}.`)
    this.statuses.set(task, status)
    this.erase()
    this.draw()
  }

  end(): void {
    this.erase()
    this.statuses.clear()
  }

  private draw(): void {
    if (!this.live) return
    for (const status of this.statuses.values()) {
      const load = loadOf(status)
      const line = [status.name, stateWords(status.state), load && bar(load.share), figures(status)]
        .filter(Boolean)
        .join('  ')
      this.screen.write(
        `${harmless(line)
          .replace(/\s/g, ' ')
          .slice(0, (this.screen.columns || 80) - 1)}\n`,
      )
    }
    this.drawn = this.statuses.size
  }

  private erase(): void {
    if (this.drawn === 0) return
    moveCursor(this.screen, 0, -this.drawn)
    cursorTo(this.screen, 0)
    clearScreenDown(this.screen)
    this.drawn = 0
  }
}
