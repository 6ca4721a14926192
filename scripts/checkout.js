// What the scripts share. They run before anything is installed, so this uses Node alone.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

/** 0 if the file is missing. */
export const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

/** Gives the exit code. The child shares the terminal, so Ctrl+C reaches it, and it is given time to clean up. */
export async function run(program, args, options = {}) {
  const child = spawn(program, args, { stdio: 'inherit', ...options, env: { ...process.env, ...options.env } })
  let interrupted = false
  const handlers = Object.entries({ SIGINT: () => (interrupted = true), SIGTERM: () => (interrupted = child.kill()) })
  for (const [signal, handler] of handlers) process.on(signal, handler)
  const [code] = await once(child, 'exit')
  for (const [signal, handler] of handlers) process.off(signal, handler)
  if (interrupted) process.exit(code ?? 130)
  return code ?? 1
}

export const node = (args, options) => run(process.execPath, args, options)

export function npm(args, options) {
  return process.env.npm_execpath ? node([process.env.npm_execpath, ...args], options) : run('npm', args, options)
}

/** Every native module comes prebuilt, so no package's install script has to run. */
export async function installDependencies() {
  // npm writes the two lock files moments apart, in either order.
  if (changedAt('node_modules/.package-lock.json') + 10_000 > changedAt('package-lock.json')) return
  console.log('Installing the npm packages…')
  const flags = ['--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
  const code = await npm(['ci', ...flags])
  if (code !== 0) process.exit(code)
}
