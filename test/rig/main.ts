/** `npm run rig -- start|stop|install NAME...`, and `npm run rig -- status`. */
import { listening } from '../../src/engine/demo/local/daemon'
import { type ProcessName, RECIPES } from './catalog'
import { start, startedByRig, stop } from './lifecycle'

const ACTIONS: Record<string, (name: ProcessName) => Promise<string>> = {
  install: (name) => RECIPES[name].install().then(() => 'installed'),
  start: (name) => start(name, { kept: true }).then(() => RECIPES[name].url.href),
  async stop(name) {
    const stopped = await stop(name === 'hbase' ? 'hbase-master' : name)
    return stopped ? 'stopped' : 'left alone: the rig is not running it'
  },
  async status(name) {
    if (!(await listening(Number(RECIPES[name].url.port)))) return 'off'
    return `${RECIPES[name].url.href}${startedByRig(name) ? '' : ' (not started by the rig)'}`
  },
}

const [verb = '', ...given] = process.argv.slice(2)
const known = Object.keys(RECIPES).filter((name) => name !== 'hbase-master')
const names = verb === 'status' && given.length === 0 ? known : given
const action = ACTIONS[verb]

if (!action || names.length === 0 || !names.every((name) => known.includes(name))) {
  console.error(`Usage: npm run rig -- ${Object.keys(ACTIONS).join('|')} NAME...\nNames: ${known.join(' ')}`)
  process.exit(2)
}

await Promise.all(
  names.map(async (name) => {
    try {
      console.log(`${name}: ${await action(name as ProcessName)}`)
    } catch (error) {
      console.error(`${name}: ${(error as Error).message}`)
      process.exitCode = 1
    }
  }),
)
