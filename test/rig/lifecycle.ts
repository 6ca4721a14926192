/**
 * Starts and stops the shared servers. Several runs may use one at once: each signs its name, and a server that a run
 * started is stopped by the last to leave. One that was listening already is used, and never stopped.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { listening, startDaemon, untilReady } from '../../src/engine/demo/local/daemon'
import { exclusively, rigPath } from '../../src/engine/demo/local/folder'
import { type ProcessName, RECIPES } from './catalog'
import { runPid } from './workspace'

interface Started {
  pid: number
  /** Tells the process from a later one with the same id. */
  birth: string
  /** Started by hand, so it stays until it is stopped by hand. */
  kept: boolean
}

const recordOf = (name: ProcessName): string => rigPath(`${name}.started.json`)
const usersOf = (name: ProcessName): string => rigPath(`${name}.users`)

/** The start time of a live process, in clock ticks since boot. */
function birthOf(pid: number): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ')
    return fields[0] === 'Z' ? undefined : fields[19]
  } catch {
    return undefined
  }
}

/** The process that the rig started for this server, if it still runs. */
export function startedByRig(name: ProcessName): Started | undefined {
  if (!existsSync(recordOf(name))) return undefined
  const started = JSON.parse(readFileSync(recordOf(name), 'utf8')) as Started
  return started.birth && birthOf(started.pid) === started.birth ? started : undefined
}

export async function start(name: ProcessName, { kept = false } = {}): Promise<void> {
  const recipe = RECIPES[name]
  if (recipe.after) await start(recipe.after, { kept })
  await exclusively(name, async () => {
    mkdirSync(usersOf(name), { recursive: true })
    writeFileSync(`${usersOf(name)}/${runPid()}`, '')
    const running = startedByRig(name)
    if (running && kept) writeFileSync(recordOf(name), JSON.stringify({ ...running, kept }))
    if (running || (await listening(Number(recipe.url.port)))) return untilReady(name, recipe.ready)
    if (process.platform !== 'linux') throw new Error('The rig installs servers on Linux only.')
    await startDaemon({ ...(await recipe.launch()), ready: recipe.ready }, rigPath(`${name}.log`), (child) => {
      child.unref()
      writeFileSync(recordOf(name), JSON.stringify({ pid: child.pid, birth: birthOf(child.pid!), kept }))
    })
  })
}

async function end(name: ProcessName, { pid }: Started): Promise<void> {
  // The Java servers other than search begin empty at each start, and are slow to stop politely.
  const disposable = ['hbase-master', 'hbase', 'phoenix', 'kafka'].includes(name)
  process.kill(-pid, disposable ? 'SIGKILL' : 'SIGTERM')
  const deadline = Date.now() + 60_000
  while (startedByRig(name)) {
    if (Date.now() > deadline) process.kill(-pid, 'SIGKILL')
    await sleep(100)
  }
  rmSync(recordOf(name))
}

/** Stops a server that the rig started, and first those that depend on it. Tells whether there was one. */
export async function stop(name: ProcessName): Promise<boolean> {
  for (const [other, recipe] of Object.entries(RECIPES)) if (recipe.after === name) await stop(other as ProcessName)
  return exclusively(name, async () => {
    const started = startedByRig(name)
    if (started) await end(name, started)
    return started !== undefined
  })
}

/** Ends this run's use of every server. */
export async function leave(): Promise<void> {
  const used = (Object.keys(RECIPES) as ProcessName[]).filter((name) => existsSync(`${usersOf(name)}/${runPid()}`))
  const leaveOne = (name: ProcessName): Promise<void> =>
    exclusively(name, async () => {
      const others = readdirSync(usersOf(name)).filter((pid) => {
        const active = Number(pid) !== runPid() && birthOf(Number(pid)) !== undefined
        if (!active) rmSync(`${usersOf(name)}/${pid}`)
        return active
      })
      const started = startedByRig(name)
      if (started && !started.kept && others.length === 0) await end(name, started)
    })
  await Promise.all(used.map(leaveOne))
}
