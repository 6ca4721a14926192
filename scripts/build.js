// Builds the named parts (default: all) into `out`, or into MILLRACE_OUT.
import { rmSync } from 'node:fs'
import { join } from 'node:path'

const out = process.env.MILLRACE_OUT ?? 'out'

const PARTS = {
  async cli() {
    const { build } = await import('esbuild')
    rmSync(join(out, 'cli'), { recursive: true, force: true })
    await build({
      entryPoints: { millrace: 'src/cli/index.ts' },
      outdir: join(out, 'cli'),
      bundle: true,
      splitting: true,
      packages: 'external',
      platform: 'node',
      target: 'node20.19',
      format: 'esm',
      logLevel: 'warning',
    })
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
