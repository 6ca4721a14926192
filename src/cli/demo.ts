import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline/promises'
import type { DemoState } from '../engine/api'
import { MillraceError } from '../engine/errors'
import type { Engine } from '../host/engine'
import { serveUntilStopped, type UiFlags } from './ui'

async function askToInstall(installs: string[]): Promise<void> {
  console.log(`The demo needs to download:\n${installs.map((item) => `  - ${item}`).join('\n')}`)
  if (!process.stdin.isTTY) {
    throw new MillraceError('bad-request', 'The demo downloads nothing without your consent.', {
      remedy: 'Run it on a terminal, or add --yes.',
    })
  }
  const terminal = createInterface(process.stdin, process.stdout)
  const answer = await terminal
    .question('Go ahead? [y/N] ')
    .catch(() => '')
    .finally(() => terminal.close())
  if (!/^y(es)?$/i.test(answer.trim())) throw new MillraceError('cancelled', 'Nothing was downloaded.')
}

async function startDemo(engine: Engine, stopped: AbortSignal, agreed: boolean): Promise<void> {
  const before = await engine.calls.demoState()
  if (before.kind === 'unavailable') throw MillraceError.from(before.problem)
  if (before.kind === 'off' && before.installs.length > 0 && !agreed) await askToInstall(before.installs)
  const outcome = new Promise<DemoState | undefined>((resolve) => {
    stopped.addEventListener('abort', () => resolve(undefined))
    engine.subscribe((event) => {
      if (event.kind !== 'demo') return
      if (event.state.kind === 'starting') console.log(`${event.state.step}…`)
      else resolve(event.state)
    })
  })
  await engine.calls.startDemo()
  const state = await outcome
  if (state?.kind === 'failed') throw MillraceError.from(state.problem)
  if (state?.kind === 'running')
    console.log(`The task ${state.task} is running. Stopping removes its servers and their data.`)
}

/** Without --state it uses a folder of its own, so that it neither starts nor shows the user's real tasks. */
export function demo(flags: UiFlags & { yes?: boolean }): Promise<number> {
  const state = flags.state ?? mkdtempSync(join(tmpdir(), 'millrace-demo-state-'))
  if (!flags.state) process.once('exit', () => rmSync(state, { recursive: true, force: true }))
  return serveUntilStopped({ ...flags, state }, (engine, stopped) => startDemo(engine, stopped, flags.yes ?? false))
}
