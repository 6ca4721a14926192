import { chmodSync, existsSync, lstatSync, mkdirSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { lock } from 'proper-lockfile'
import { MillraceError } from '../../errors'

const foreign = (path: string): boolean => existsSync(path) && lstatSync(path).uid !== (process.getuid?.() ?? 0)

/** A path in the folder of downloaded servers. Programs run from there, so it is never another user's folder. */
export function rigPath(...parts: string[]): string {
  const usual = join(tmpdir(), 'millrace-rig')
  const folder = resolve(process.env.RIG_DIR ?? (foreign(usual) ? `${usual}-${process.getuid?.()}` : usual))
  if (foreign(folder)) {
    throw new MillraceError('forbidden', `${folder} belongs to another user.`, {
      remedy: 'Set RIG_DIR to a folder of your own.',
    })
  }
  return join(folder, ...parts)
}

/** Runs `work` while no other process runs work of that name. */
export async function exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
  mkdirSync(rigPath(), { recursive: true })
  // Under root the servers run as nobody, who has to get in.
  chmodSync(rigPath(), 0o755)
  const release = await lock(rigPath(name), {
    realpath: false,
    stale: 60_000,
    update: 5000,
    retries: { retries: 3600, factor: 1, minTimeout: 250 },
  })
  try {
    return await work()
  } finally {
    await release()
  }
}

/** Gives the folder `name`, built first if it is missing. It appears whole or not at all. */
export async function installOnce(name: string, build: (draft: string) => Promise<void>): Promise<string> {
  const folder = rigPath(name)
  await exclusively(`${name}.install`, async () => {
    if (existsSync(folder)) return
    const draft = `${folder}.part`
    await rm(draft, { recursive: true, force: true })
    mkdirSync(draft)
    await build(draft)
    await rename(draft, folder)
  })
  return folder
}
