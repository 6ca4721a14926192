// npm start: opens the desktop app, or else serves it to a browser. `node scripts/start.js demo` runs the demo.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { changedAt, installDependencies, node, run } from './checkout.js'

const OUTPUTS = { cli: 'out/cli/millrace.js', renderer: 'out/renderer/index.html', desktop: 'out/main/index.js' }
/** An app that fails within this time never opened. */
const OPENING_MS = 10_000

async function buildIfStale(...parts) {
  const sources = ['package-lock.json', ...readdirSync('src', { recursive: true }).map((path) => join('src', path))]
  const newest = Math.max(...sources.map(changedAt))
  const stale = parts.filter((part) => changedAt(OUTPUTS[part]) < newest)
  if (stale.length === 0) return
  console.log('Building…')
  if ((await node(['scripts/build.js', ...stale])) !== 0) process.exit(1)
}

async function serve(...args) {
  await buildIfStale('cli', 'renderer')
  process.exit(await node(['--max-semi-space-size=16', OUTPUTS.cli, ...args]))
}

/** Loading the `electron` package downloads its binary if need be, and gives the path. */
function findElectron() {
  if (!existsSync('node_modules/electron/path.txt')) console.log('Getting Electron…')
  const { stdout } = spawnSync(process.execPath, ['-p', "require('electron')"], { encoding: 'utf8', timeout: 600_000 })
  const path = stdout.trim().split('\n').at(-1)
  return existsSync(path) ? path : undefined
}

/** Returns only if the app cannot be opened, with the reason. */
async function openDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return 'There is no display'
  const electron = findElectron()
  if (!electron) return 'Electron could not be downloaded'
  await buildIfStale('renderer', 'desktop')
  const began = Date.now()
  // Chromium refuses to run as root with its sandbox. Editors built on Electron leave the variable set.
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : []
  const code = await run(electron, ['.', ...flags, ...args], { env: { ELECTRON_RUN_AS_NODE: undefined } })
  if (code === 0 || Date.now() - began > OPENING_MS) process.exit(code)
  return 'Electron could not open a window'
}

const args = process.argv.slice(2)
await installDependencies()
if (args[0] === 'demo') await serve(...args)
console.log(`${await openDesktop()}, so Millrace is served to a browser instead.`)
await serve('ui', ...args)
