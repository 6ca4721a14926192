import { resolve } from 'node:path'
import { defineConfig } from 'vite'

/** These hold native code, read their own files, or are seldom needed. */
const UNBUNDLED = [
  '@jitl/quickjs-wasmfile-release-sync',
  '@photostructure/sqlite',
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

/** The command line. Finding and reading its libraries' thousand files would be most of a short command's time. */
export default defineConfig({
  ssr: { noExternal: true, external: UNBUNDLED },
  build: {
    ssr: true,
    target: 'node20.19',
    outDir: resolve(process.env.MILLRACE_OUT ?? 'out', 'cli'),
    emptyOutDir: true,
    license: { fileName: 'LICENSES.md' },
    rolldownOptions: {
      input: { millrace: 'src/cli/index.ts' },
      output: { chunkFileNames: '[name]-[hash].js', comments: false },
      checks: { pluginTimings: false },
    },
  },
})
