import type { Reporter, TestModule } from 'vitest/node'

/** Lists each skipped test with its reason, which Vitest's own reporter only counts. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      const result = test.result()
      console.log(`Skipped: ${test.fullName}${result.state === 'skipped' && result.note ? ` (${result.note})` : ''}`)
    }
  }
}
