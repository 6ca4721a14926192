// Builds the named parts (default: all) into `out`, or into MILLRACE_OUT.
const PARTS = {
  async cli() {
    const { build } = await import('vite')
    await build({ configFile: 'vite.cli.config.ts', logLevel: 'warn' })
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
