import { resolve } from 'node:path'
import { defineConfig } from 'electron-vite'
import renderer from './vite.config'

const out = (part: string) => ({ outDir: resolve(process.env.MILLRACE_OUT ?? 'out', part), emptyOutDir: true })

export default defineConfig(({ command }) => ({
  main: {
    build: {
      ...out('main'),
      rolldownOptions: {
        input: { index: 'src/main/index.ts', engine: 'src/main/engine-process.ts' },
        external: [/^node:/],
        output: { topLevelVar: false },
        checks: { pluginTimings: false },
      },
    },
  },
  // A sandboxed preload must be a single CommonJS file.
  preload: {
    build: {
      ...out('preload'),
      externalizeDeps: false,
      rolldownOptions: { input: 'src/main/preload.ts', output: { format: 'cjs', entryFileNames: 'index.cjs' } },
    },
  },
  // For a build, scripts/build.js makes the renderer by itself, since the command line needs it without Electron.
  renderer: command === 'serve' ? renderer : undefined,
}))
