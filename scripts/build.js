// Builds the named parts (default: all) into `out`, or into MILLRACE_OUT.
import { chmodSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** These hold native code, read their own files, or are seldom needed. */
const UNBUNDLED = [
  '@jitl/quickjs-wasmfile-release-sync',
  '@platformatic/kafka',
  'apache-arrow',
  'keytar',
  'open',
  'pino',
  'prom-client',
  'protobufjs',
  'quickjs-emscripten-core',
  'ssh2',
  'ws',
]

const PARTS = {
  // With its libraries: finding and reading their many files would take much of a short command's time.
  async cli() {
    const { build } = await import('vite')
    const outDir = resolve(process.env.MILLRACE_OUT ?? 'out', 'cli')
    await build({
      configFile: false,
      logLevel: 'warn',
      ssr: { noExternal: true, external: UNBUNDLED },
      build: {
        ssr: true,
        target: 'node26',
        outDir,
        emptyOutDir: true,
        license: { fileName: 'LICENSES.md' },
        rolldownOptions: {
          input: { millrace: 'src/cli/index.ts' },
          // V8 folds a `const` into the hot loops, and no `var`.
          output: { chunkFileNames: '[name]-[hash].js', comments: false, topLevelVar: false },
          checks: { pluginTimings: false },
        },
      },
    })
    chmodSync(join(outDir, 'millrace.js'), 0o755)
  },
  async renderer() {
    const { build } = await import('vite')
    await build({ configFile: 'vite.config.ts', logLevel: 'warn' })
  },
  async desktop() {
    const { build } = await import('electron-vite')
    await build({ logLevel: 'warn', ignoreConfigWarning: true })
  },
}

const parts = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
for (const part of parts) await PARTS[part]()
