// npm runs this before it packs the package, and when it installs it from git: builds what the command line needs.
import { installDependencies, node } from './checkout.js'

// For a global install from git, npm leaves out the build tools.
await installDependencies()
process.exitCode = await node(['scripts/build.js', 'cli', 'renderer'])
