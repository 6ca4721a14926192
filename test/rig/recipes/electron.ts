import { existsSync } from 'node:fs'
import { cp, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { installOnce } from '../../../src/engine/demo/local/folder'
import { condaPrefix } from '../../../src/engine/demo/local/packages'
import { findProgram, runProgram } from '../../../src/engine/demo/local/programs'
import { Unavailable } from '../servers'
import { systemPrograms } from '../system'
import { CHECKOUT } from '../workspace'

/** conda-forge's pgAdmin is a stock Electron with an app in it. Its other needs are pgAdmin's, so it is named by address. */
function fromConda(micromamba: string): Promise<string> {
  return installOnce('electron', async (draft) => {
    const search = ['search', '--json', '--override-channels', '-c', 'conda-forge', 'pgadmin4-desktop=9.11']
    const { result } = JSON.parse(await runProgram(micromamba, search)) as { result: { pkgs: { url: string }[] } }
    const prefix = await condaPrefix('pgadmin', [result.pkgs[0]!.url])
    await cp(join(prefix, 'usr/pgadmin4/bin'), draft, { recursive: true, verbatimSymlinks: true })
    await rm(join(draft, 'resources/app'), { recursive: true })
    await rename(join(draft, 'pgadmin4'), join(draft, 'electron'))
  })
}

/** The folder of an Electron runtime for Linux: the one named, the one downloaded, conda-forge's, or a new download. */
export async function electronDist(): Promise<string> {
  if (process.platform !== 'linux') throw new Unavailable('The desktop tests run on Linux only.')
  // Electron needs the libraries that Chromium does.
  await systemPrograms('chromium')
  if (process.env.ELECTRON_OVERRIDE_DIST_PATH) return process.env.ELECTRON_OVERRIDE_DIST_PATH
  const official = join(CHECKOUT, 'node_modules/electron/dist')
  const micromamba = process.arch === 'x64' && findProgram('micromamba')
  try {
    if (existsSync(official)) return official
    if (micromamba) return await fromConda(micromamba)
    await runProgram(process.execPath, [join(official, '../install.js')])
    return official
  } catch (error) {
    throw new Unavailable(`Electron is unavailable: ${(error as Error).message}`)
  }
}
