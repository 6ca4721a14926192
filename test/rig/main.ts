/** `npm run rig -- start|stop|install NAME...`, and `npm run rig -- status`. `install` also takes `electron` and `defaults`. */
import { listening } from '../../src/engine/demo/local/daemon'
import { OPTIONAL, type ProcessName, RECIPES, type ServerName, SLOW_ONLY } from './catalog'
import { start, startedByRig, stop } from './lifecycle'
import { electronDist } from './recipes/electron'
import { variableOf } from './servers'
import { SYSTEM_PROGRAMS, systemPrograms } from './system'

const ACTIONS: Record<string, (name: ProcessName) => Promise<string>> = {
  install: (name) => RECIPES[name].install().then(() => 'installed'),
  start: (name) => start(name, { kept: true }).then(() => RECIPES[name].url.href),
  async stop(name) {
    const stopped = await stop(name === 'hbase' ? 'hbase-master' : name)
    return stopped ? 'stopped' : 'the rig runs none'
  },
  async status(name) {
    if (!(await listening(Number(RECIPES[name].url.port)))) return 'off'
    return `${RECIPES[name].url.href}${startedByRig(name) ? '' : ' (not started by the rig)'}`
  },
}

const known = Object.keys(RECIPES).filter((name) => name !== 'hbase-master') as ServerName[]
const [verb = '', ...given] = process.argv.slice(2)

/** `defaults` is all that `npm test` needs. */
function jobsOf(name: string): [string, () => Promise<string>][] {
  if (verb === 'install' && name === 'electron') return [[name, electronDist]]
  if (verb === 'install' && name === 'defaults') {
    const servers = known.filter(
      (server) => ![...OPTIONAL, ...SLOW_ONLY].includes(server) && !process.env[variableOf(server)],
    )
    const programs = async (): Promise<string> => (await systemPrograms(...SYSTEM_PROGRAMS)).join(' ')
    return [['programs', programs], ...['electron', ...servers].flatMap(jobsOf)]
  }
  const action = ACTIONS[verb]
  if (action && known.includes(name as ServerName)) return [[name, () => action(name as ServerName)]]
  console.error(`Usage: npm run rig -- ${Object.keys(ACTIONS).join('|')} NAME...\nNames: ${known.join(' ')}`)
  return process.exit(2)
}

const names = given.length > 0 ? given : verb === 'status' ? known : ['']
await Promise.all(
  names.flatMap(jobsOf).map(async ([name, job]) => {
    try {
      console.log(`${name}: ${await job()}`)
    } catch (error) {
      console.error(`${name}: ${(error as Error).message}`)
      process.exitCode = 1
    }
  }),
)
