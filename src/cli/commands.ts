import { Command, Option } from 'commander'
import { version } from '../../package.json'
import { listenAddress, logPosition, port, several, sliceOf, whole } from './arguments'

const TASK = 'a task file, or the name of a task in the state folder'

/** Each action imports its code when it runs, so that a start loads only what it needs. */
export function commands(exitWith: (code: number) => void): Command {
  const program = new Command('millrace')
    .description(
      'Copies MySQL-family tables into a search index, keeps them in step, and proves that both sides agree.',
    )
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help for usage.')
    .addHelpText(
      'after',
      '\nExit codes: 0 done and clean, 1 failed, 2 bad usage or task file, 3 differences or rejects left.',
    )

  const act =
    <Arguments extends unknown[]>(load: () => Promise<(...args: Arguments) => Promise<number>>) =>
    async (...args: Arguments): Promise<void> =>
      exitWith(await (await load())(...args))
  const stateful = (parent: Command, name: string, description: string): Command =>
    parent
      .command(name)
      .description(description)
      .option('--state <dir>', "the state folder (default: $MILLRACE_STATE, or the app's)")
  const onTask = (parent: Command, name: string, description: string, argument = '<task>'): Command =>
    stateful(parent, name, description)
      .argument(argument, TASK)
      .option('--task <name>', 'only this task of the file; may be repeated', several)
      .option('--json', 'print the result as JSON')
  const control = (): Promise<typeof import('./control')> => import('./control')
  const rebuilding = (): Promise<typeof import('./rebuild')> => import('./rebuild')

  onTask(program, 'check', 'check the task against its servers, changing nothing').action(
    act(async () => (await import('./check')).check),
  )
  onTask(program, 'run', 'start or resume the task')
    .option('--until-caught-up', 'exit once all that was committed before the start is searchable')
    .addOption(
      new Option('--log <format>', 'the log on standard error (default: json with --json, else text)').choices([
        'text',
        'json',
      ]),
    )
    .option('--listen <[host:]port>', 'serve /healthz and /metrics (default host: 127.0.0.1)', listenAddress)
    .option('--after-slices <plan>', "wait for the plan's slices, then follow from its position")
    .action(act(async () => (await import('./run')).run))
  onTask(program, 'verify', 'compare every field of every document with its row')
    .option('--counts', 'compare only the counts')
    .addOption(
      new Option('--sample <rows>', 'compare this many rows of each index').argParser(whole(1)).conflicts('counts'),
    )
    .option('--repair', 'repair the differences, and check again')
    .option('--delete-unowned', 'let a repair delete extra documents in an index that may have other writers')
    .option('--index <name>', 'only this index; may be repeated', several)
    .option('--standby', 'check the standby of a rebuild, in place of the index that readers use')
    .option('--slice <index/count>', 'only one of several equal parts, such as 0/4', sliceOf)
    .option('--plan <file>', "with --slice: read only that slice's key ranges of this plan")
    .option('--rate <rows>', 'the most rows to read in a second', whole(1))
    .option('--report <file>', 'write a report: .html, .json or .csv')
    .option('--mask', 'keep values out of the result')
    .option('--resume <id>', 'carry on with an unfinished verification')
    .action(act(async () => (await import('./verify')).verify))
  onTask(program, 'search', 'search an index of the task, and show the hits')
    .argument('[words...]', 'words, a query string or JSON; put -- before a word that starts with -')
    .option('--index <name>', 'which index, if there are several')
    .option('--limit <count>', 'how many hits', whole(1, 100), 10)
    .option('--offset <count>', 'how many to skip', whole(0), 0)
    .action(act(async () => (await import('./search')).search))
  onTask(program, 'preview', 'print the document that a row gives, writing nothing')
    .requiredOption('--key <value>', "the row's key; repeat it for each column of a composite key", several)
    .option('--table <name>', 'which table, if there are several')
    .option('--index <name>', 'which index, if there are several')
    .option('--source <name>', 'which source, if several have the table')
    .action(act(async () => (await import('./preview')).preview))

  onTask(program, 'status', 'show one task, or all in the state folder', '[task]').action(
    act(async () => (await control()).status),
  )
  onTask(program, 'timeline', "show the task's latest events").action(act(async () => (await control()).timeline))
  onTask(program, 'pause', 'pause the task, in whichever process it runs').action(
    act(async () => (await control()).halt.bind(null, 'pauseTask')),
  )
  onTask(program, 'stop', 'stop the task and its schedules').action(
    act(async () => (await control()).halt.bind(null, 'stopTask')),
  )
  onTask(program, 'reload', 'read the tables again, and remove extra documents')
    .option('--index <name>', 'only this index; may be repeated', several)
    .action(act(async () => (await control()).reload))
  onTask(program, 'reset', 'move the position from which the task follows')
    .addOption(new Option('--time <time>', 'an ISO time, such as 2026-05-01T12:00:00Z').conflicts(['position', 'gtid']))
    .addOption(
      new Option('--position <file:offset>', 'a place in the binary log').argParser(logPosition).conflicts('gtid'),
    )
    .option('--gtid <set>', 'the transactions to count as done')
    .option('--source <name>', 'which source, if there are several')
    .option('--yes', 'do it; without this, only say what would happen')
    .action(act(async () => (await control()).reset))
  onTask(program, 'consent', 'choose what becomes of the documents in an index that the task may not write to')
    .addOption(new Option('--to <choice>', 'what the task may do').choices(['keep', 'own', 'empty', 'recreate']))
    .option('--index <name>', 'only this index; may be repeated', several)
    .option('--yes', 'consent; without this, only say what would be deleted')
    .action(act(async () => (await import('./consent')).consent))
  onTask(program, 'rename', 'give a task another name; it keeps its checkpoint and its indices')
    .argument('<name>', 'the new name')
    .action(act(async () => (await import('./consent')).rename))
  onTask(program, 'schedules', "list the task's schedules and their next times").action(
    act(async () => (await control()).schedules),
  )

  const rejects = program.command('rejects').description('list or retry the rows that could not be written')
  onTask(rejects, 'list', 'list the rejects')
    .option('--limit <count>', 'how many', whole(1, 10_000), 100)
    .option('--offset <count>', 'how many to skip', whole(0), 0)
    .action(act(async () => (await control()).listRejects))
  onTask(rejects, 'retry', 'read the rejected rows again').action(act(async () => (await control()).retryRejects))

  const rebuild = program.command('rebuild').description('replace an index without downtime')
  const onIndex = (name: string, description: string, argument = '<index>'): Command =>
    onTask(rebuild, name, description).argument(argument, "the index's alias")
  onIndex('start', "load a new generation with the file's definition", '<index...>')
    .option('--new-mapping', "give the fields that Millrace mapped today's default mapping")
    .option('--dry-run', 'only show what will differ from the live index')
    .action(act(async () => (await rebuilding()).startRebuild))
  onTask(rebuild, 'status', 'show what stands in the way of a swap').action(
    act(async () => (await rebuilding()).rebuildStatus),
  )
  onIndex('swap', 'verify the new generation, then make it live').action(
    act(async () => (await rebuilding()).swapRebuild.bind(null, 'swapped')),
  )
  onIndex('rollback', 'make the old generation live again').action(
    act(async () => (await rebuilding()).swapRebuild.bind(null, 'building')),
  )
  onIndex('finish', 'delete the generation that is not live').action(
    act(async () => (await rebuilding()).finishRebuild),
  )

  stateful(program, 'export', 'print the task without secrets or local paths')
    .argument('<task>', TASK)
    .option('--task <name>', 'only this task of the file; may be repeated', several)
    .option('-o, --output <file>', 'write to this file')
    .addOption(new Option('--hand-over', 'stop the task here, and include its checkpoint').conflicts('kubernetes'))
    .option('--kubernetes', 'create the indices, and print manifests that load them in slices and then follow')
    .option('--slices <count>', 'with --kubernetes: the number of slices', whole(1, 1000), 4)
    .option('--image <name>', `with --kubernetes: the container image (default: millrace:${version})`)
    .action(act(async () => (await import('./share')).exportTask))
  stateful(program, 'import', 'save a task file for the app, or turn an LTS job into a task file')
    .argument('<file>', 'a task file or an LTS job')
    .option('--name <name>', "the task's name")
    .option('--source <url>', 'for an LTS job: the database, as mysql://user@host:3306')
    .option('--target <url>', 'for an LTS job: the HBase REST gateway or Phoenix Query Server')
    .option('-o, --output <file>', 'for an LTS job: write the task to this file')
    .option('--json', 'print the result as JSON')
    .action(act(async () => (await import('./share')).importFile))
  onTask(program, 'slice', 'load one slice of a plan from export --kubernetes')
    .requiredOption('--plan <file>', 'the plan')
    .requiredOption('--index <number>', 'which slice, from 0', whole(0))
    .action(act(async () => (await import('./slice')).slice))
  program
    .command('schema')
    .description("print the task file's JSON Schema")
    .action(act(async () => (await import('./share')).schema))

  const served = (name: string, description: string): Command =>
    stateful(program, name, description)
      .option('--port <number>', 'the port (default: any free one)', port)
      .option('--no-open', 'do not open a browser')
  served('ui', 'serve the app to a browser, on loopback').action(act(async () => (await import('./ui')).ui))
  served('demo', 'serve the app with local servers and a generated shop')
    .option('--yes', 'install the servers without asking')
    .action(act(async () => (await import('./demo')).demo))
  return program
}
