import { defineConfig } from '@playwright/test'

const all = process.env.MILLRACE_TESTS === 'all'
const slow = all ? [] : ['**/*.slow.spec.ts']

export default defineConfig({
  testDir: 'test/e2e',
  testMatch: '**/*.spec.ts',
  // Playwright empties its output folder, so each run has its own. Workers inherit the name.
  outputDir: (process.env.MILLRACE_E2E_OUTPUT ??= `test-results/${process.pid}`),
  globalSetup: './test/rig/global-setup.ts',
  grepInvert: all ? undefined : /@slow/,
  workers: 2,
  timeout: 240_000,
  expect: { timeout: 45_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: { actionTimeout: 45_000, screenshot: 'only-on-failure', viewport: { width: 1280, height: 820 } },
  projects: [
    { name: 'browser', testIgnore: ['**/desktop/**', ...slow] },
    { name: 'desktop', testDir: 'test/e2e/desktop', testIgnore: slow },
  ],
})
