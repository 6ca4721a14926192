/** Unpacks packages into the rig's folder. Nothing here needs root or changes the system. */
import { existsSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { MillraceError } from '../../errors'
import { exclusively, installOnce, rigPath } from './folder'
import { findProgram, runProgram } from './programs'

export const condaClient = (): string | undefined => findProgram('micromamba', 'mamba', 'conda')

/** A conda prefix cannot be renamed into place; the history file is only written by a finished install. */
export const hasCondaPrefix = (name: string): boolean =>
  existsSync(rigPath(name, 'conda-meta', 'history')) && !existsSync(rigPath(`${name}.unfinished`))

export async function condaPrefix(name: string, specs: string[]): Promise<string> {
  const prefix = rigPath(name)
  if (hasCondaPrefix(name)) return prefix
  const client = condaClient()
  if (!client) {
    throw new MillraceError('unsupported', `${specs[0]} comes from conda-forge, and no conda client was found.`, {
      remedy: 'Install micromamba, mamba or conda.',
    })
  }
  // One at a time: the installs share the client's package cache.
  await exclusively('conda', async () => {
    if (hasCondaPrefix(name)) return
    await writeFile(`${prefix}.unfinished`, '')
    await rm(prefix, { recursive: true, force: true })
    await runProgram(client, [
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...specs,
    ])
    await rm(`${prefix}.unfinished`)
  })
  return prefix
}

/** A Debian package and whatever it needs that this system lacks, unpacked under one root. */
export function debianTree(name: string, packages: string[]): Promise<string> {
  return installOnce(name, async (tree) => {
    const work = join(tree, 'apt')
    await mkdir(join(work, 'lists', 'partial'), { recursive: true })
    const own = ['-o', `Dir::State::lists=${work}/lists`, '-o', `Dir::Cache=${work}`, '-o', 'Debug::NoLocking=1']
    const apt = (...args: string[]): Promise<string> => runProgram('apt-get', [...own, ...args], { cwd: work })
    await apt('update')
    const plan = await apt('install', '--simulate', '--no-install-recommends', ...packages)
    await apt('download', ...new Set([...packages, ...(plan.match(/(?<=^Inst )\S+/gm) ?? [])]))
    for (const file of await readdir(work)) {
      if (file.endsWith('.deb')) await runProgram('dpkg-deb', ['--extract', join(work, file), tree])
    }
    await rm(work, { recursive: true })
  })
}

/** The home of a JDK that is already here: the system's, or one installed earlier. */
export function findJava(version: number): string | undefined {
  const system = `/usr/lib/jvm/java-${version}-openjdk-${process.arch === 'x64' ? 'amd64' : process.arch}`
  if (existsSync(join(system, 'bin', 'javac'))) return system
  if (!hasCondaPrefix(`java${version}`)) return undefined
  return version === 8 ? rigPath('java8') : rigPath(`java${version}`, 'lib', 'jvm')
}

export async function javaHome(version: number): Promise<string> {
  if (!findJava(version)) await condaPrefix(`java${version}`, [`openjdk=${version}`])
  return findJava(version)!
}
