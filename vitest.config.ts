import vue from '@vitejs/plugin-vue'
import { defineConfig } from 'vitest/config'
import { BaseSequencer, type TestSpecification } from 'vitest/node'

// Slow files run under `npm run test:all`, or when one is named on the command line.
const slow = process.env.MILLRACE_TESTS === 'all' || process.argv.some((word) => word.includes('.slow'))
const exclude = slow ? [] : ['**/*.slow.test.ts']

/** These take longest, though their files are small. Begun last, they would leave a core idle at the end. */
const LONG = /\/(cases|simulation|faults)\/|\/(target|targets|rentals|opensearch)\.test/

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => Number(!LONG.test(moduleId))
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b))
  }
}

export default defineConfig({
  plugins: [vue()],
  test: {
    // Server tests mostly wait, so two cores carry three of them.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    globalSetup: 'test/rig/global-setup.ts',
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/{unit,simulation}/**/*.test.ts'], exclude, testTimeout: 120_000 },
      },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['test/{integration,cases,faults}/**/*.test.ts'],
          exclude,
          testTimeout: 240_000,
          hookTimeout: 300_000,
          expect: { poll: { timeout: 90_000, interval: 200 } },
        },
      },
    ],
  },
})
