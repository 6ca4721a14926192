// npm test: lint, types, and the unit, integration and end-to-end tests. With `all`, the slow tests too.
// Every step runs even if an earlier one fails. The last line counts the tests; a broken step counts as one failure.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { installDependencies, node, npm } from './checkout.js'

await installDependencies()

const folder = mkdtempSync(join(tmpdir(), 'millrace-test-'))
process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
process.env.MILLRACE_APP_DIR = join(folder, 'app')
if (process.argv[2] === 'all') process.env.MILLRACE_TESTS = 'all'

const total = { passed: 0, failed: 0, skipped: 0 }
const lines = []

async function step(name, work, count = () => ({})) {
  console.log(`\n== ${name}`)
  const began = Date.now()
  const report = join(folder, `${name}.json`)
  const code = await work(report)
  const {
    passed = 0,
    failed = 0,
    skipped = 0,
  } = existsSync(report) ? count(JSON.parse(readFileSync(report, 'utf8'))) : {}
  total.passed += passed
  total.failed += code === 0 ? failed : Math.max(failed, 1)
  total.skipped += skipped
  lines.push(`${name}: ${code === 0 ? 'ok' : 'FAILED'} in ${Math.round((Date.now() - began) / 1000)} s`)
}

function vitest(project) {
  const reporters = ['default', 'json', './test/rig/skip-reporter.ts'].map((name) => `--reporter=${name}`)
  return step(
    `${project} tests`,
    (report) =>
      node(['node_modules/vitest/vitest.mjs', 'run', `--project=${project}`, ...reporters, `--outputFile=${report}`]),
    (report) => ({
      passed: report.numPassedTests,
      failed: report.numFailedTests,
      skipped: report.numPendingTests + report.numTodoTests,
    }),
  )
}

// Downloads go on beside the steps that need no server. One that fails is reported by the tests that need it.
const installed = node(['--import=tsx', 'test/rig/main.ts', 'install', 'defaults'], {
  stdio: ['ignore', 'ignore', 'inherit'],
})

// These two use one core each. Every later step fills two cores by itself.
await Promise.all([
  step('lint', () => npm(['run', '--silent', 'lint'])),
  step('types', () => npm(['run', '--silent', 'typecheck'])),
])
await vitest('unit')
await step('downloads', () => installed.then(() => 0))
await vitest('integration')
await step(
  'end-to-end tests',
  (report) =>
    node(['node_modules/@playwright/test/cli.js', 'test', '--reporter=list,json'], {
      env: { PLAYWRIGHT_JSON_OUTPUT_FILE: report },
    }),
  ({ stats }) => ({ passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped }),
)

console.log(`\n${lines.join('\n')}\n${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`)
process.exitCode = total.failed > 0 ? 1 : 0
