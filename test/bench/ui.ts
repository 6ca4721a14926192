import { chromium, type Page } from '@playwright/test'
import type { Rule, Task, WizardStep } from '../../src/engine/api'
import { findProgram } from '../../src/engine/demo/local/programs'
import { treeItem } from '../e2e/browser/wizard-steps'
import { scratchSql } from '../rig/scratch'
import { server } from '../rig/servers'
import type { SqlServer } from '../rig/sql'
import { systemPrograms } from '../rig/system'
import { type RunningUi, startUi } from '../rig/ui'
import { tempDir, uniqueName } from '../rig/workspace'
import { type Bench, median } from './bench'
import { benchTable } from './tables'
import { seconds } from './timed'

const TABLES = 10_000
const COLUMNS = 500
/** The usual bound on an answer that feels instant. */
const INSTANT_MS = 100

// Given as text, since this file is not compiled for a browser. Each key or click is timed until the next frame is drawn.
const STOPWATCH = `
  window.delays = []
  for (const type of ['keydown', 'click', 'wheel']) {
    addEventListener(type, ({ timeStamp }) => {
      requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)))
    }, { capture: true, passive: true })
  }`

/** Records the 95th percentile of the time from an input to its frame. */
async function recordDelay(bench: Bench, page: Page, name: string, work: () => Promise<unknown>) {
  await page.evaluate('delays.length = 0')
  await work()
  await page.waitForTimeout(300)
  const delays = (await page.evaluate<number[]>('delays')).sort((a, b) => a - b)
  bench.record({ name, value: delays[Math.floor(delays.length * 0.95)]!, unit: 'ms', goal: { atMost: INSTANT_MS } })
}

async function scroll(page: Page) {
  await page.mouse.move(500, 300)
  for (let turn = 0; turn < 40; turn++) {
    await page.mouse.wheel(0, 300)
    await page.waitForTimeout(30)
  }
}

async function fill(mysql: SqlServer) {
  await mysql.query('CREATE DATABASE many; CREATE DATABASE wide')
  for (let from = 0; from < TABLES; from += 500) {
    // The names do not end in digits, so none is folded away as a shard.
    const create = (_: unknown, at: number) => `CREATE TABLE many.t${from + at}x (id INT PRIMARY KEY)`
    await mysql.query(Array.from({ length: 500 }, create).join(';'))
  }
  const types = [
    'INT DEFAULT 7',
    "VARCHAR(12) DEFAULT 'some words'",
    'DECIMAL(8, 2) DEFAULT 1.5',
    "DATE DEFAULT '2024-05-06'",
  ]
  const columns = Array.from({ length: COLUMNS - 1 }, (_, at) => `c${at} ${types[at % types.length]}`)
  await mysql.query(
    `CREATE TABLE wide.t (id INT PRIMARY KEY, ${columns}); INSERT INTO wide.t (id) SELECT seq FROM wide.seq_1_to_100`,
  )
}

async function wizard(bench: Bench, page: Page, ui: RunningUi, task: Task) {
  async function open(tables: Rule[], step: WizardStep) {
    const id = uniqueName('draft')
    await ui.engine.saveDraft({ id, task: { ...task, tables }, step })
    await page.goto(`${ui.url}#/tasks/new?draft=${id}`)
  }

  const listings: number[] = []
  const many = treeItem(page, 'many')
  for (let round = 0; round < bench.rounds; round++) {
    await open([], 'connections')
    await page.getByRole('heading', { name: 'Source' }).waitFor()
    listings.push(
      await seconds(() => Promise.all([page.getByRole('button', { name: 'Next: Tables' }).click(), many.waitFor()])),
    )
  }
  bench.record({ name: '10,000 tables listed', value: median(listings), unit: 's', goal: { atMost: 2 } })
  await many.click()
  const ticking = await seconds(async () => {
    await many.locator('[data-part=check]').click()
    await page.getByText('10,000 tables chosen').waitFor()
  })
  bench.record({ name: '10,000 tables ticked', value: ticking, unit: 's' })
  await recordDelay(bench, page, '10,000 tables scrolled and searched, p95', async () => {
    await scroll(page)
    for (const text of ['t123', 'many.t9', 't45']) {
      await page.getByLabel('Search tables').clear()
      await page.keyboard.type(text, { delay: 120 })
    }
  })

  await open([{ from: 'wide.t' }], 'mapping')
  const document = page.getByRole('group', { name: 'Document', exact: true })
  await document.getByText('c498:').waitFor()
  await recordDelay(bench, page, '500-column mapping edited, p95', async () => {
    await page
      .getByLabel('Field name of c1', { exact: true })
      .pressSequentially('a_name_typed_letter_by_letter', { delay: 120 })
    await scroll(page)
  })
  const previews: number[] = []
  await page.getByLabel('Find a column').fill('c498')
  for (let round = 0; round < 5; round++) {
    await page.getByLabel('Field name of c498').fill(`renamed${round}`)
    previews.push(1000 * (await seconds(() => document.getByText(`renamed${round}:`).waitFor())))
  }
  bench.record({ name: '500-column document previewed after an edit', value: median(previews), unit: 'ms' })
}

async function duringLoad(bench: Bench, page: Page, ui: RunningUi, task: Task) {
  const { from } = await benchTable(bench.mysql, 'narrow', bench.rows)
  const tables = [{ from, to: task.name }]
  await ui.engine.saveTask({ ...task, mode: 'load', sources: { main: bench.mysql.spec }, tables }, { replace: false })
  await page.goto(`${ui.url}#/tasks/${task.name}`)
  await ui.engine.startTask(task.name)
  const answers: number[] = []
  await recordDelay(bench, page, 'Clicks during a full-speed load, p95', async () => {
    for (let turn = 0, state = 'starting'; state !== 'done'; turn++) {
      await page
        .getByRole('main')
        .getByRole('link', { name: turn % 2 ? 'Overview' : 'Timeline' })
        .click()
      answers.push(1000 * (await seconds(async () => (state = (await ui.engine.listTasks())[0]!.status.state.kind))))
      if (state === 'failed') throw new Error('The load failed.')
      await page.waitForTimeout(250)
    }
  })
  bench.record({
    name: 'Engine calls during that load, median',
    value: median(answers),
    unit: 'ms',
    goal: { atMost: INSTANT_MS },
  })
}

/** The app in Chromium. The 10,000 tables are on a MariaDB of their own, so that they slow no other part. */
export default async function (bench: Bench) {
  await server('mariadb')
  const mysql = await scratchSql('mariadb', ['--skip-log-bin', '--innodb-flush-log-at-trx-commit=0', '--sync-frm=0'])
  const ui = await startUi(['ui', '--state', tempDir()])
  const executablePath =
    process.env.MILLRACE_TEST_CHROMIUM ?? findProgram('chromium') ?? (await systemPrograms('chromium'))[0]
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] })
  const task: Task = {
    version: 1,
    name: uniqueName('bench'),
    sources: { main: mysql.spec },
    target: bench.search.spec,
    tables: [],
    limits: { selfCheckRowsPerSecond: 0 },
  }
  try {
    await fill(mysql)
    const page = await browser.newPage({ viewport: { width: 1280, height: 820 } })
    page.setDefaultTimeout(120_000)
    await page.context().addCookies([{ ...ui.cookie, url: ui.url }])
    await page.addInitScript(STOPWATCH)
    await wizard(bench, page, ui, task)
    await duringLoad(bench, page, ui, task)
  } finally {
    ui.cli.process.kill()
    await Promise.all([browser.close(), ui.cli.exited, mysql.remove()])
    await bench.search.dropIndices(task.name)
  }
}
