import { createReadStream } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { parseEvent } from './canal'
import type { Tso } from './position'

/**
 * The data files of one writer in one folder, which is `<database>/<table>/<version>/[<partition>/][<date>/]`.
 * They are numbered from 1, in commit order.
 */
export interface Series {
  key: string
  /** Series of one stream follow each other in time. */
  stream: string
  files: { number: number; path: string }[]
}

const DATA_FILE = /^CDC(?:_(.+)_)?(\d+)\.json$/
const SCHEMA_FILE = /^schema_(\d+)_\d+\.json$/
/** A folder named by a year could be a partition's too. Taking a date for a partition costs speed, not rows. */
const DATE_FOLDER = /^\d{4}-\d\d(-\d\d)?$/

const byNumber = new Intl.Collator('en', { numeric: true }).compare

/** A folder that has gone is empty: TiCDC removes expired ones. */
export async function list(folder: string): Promise<{ folders: string[]; files: string[] }> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : Promise.reject(error),
  )
  return {
    folders: entries
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => name)
      .sort(byNumber),
    files: entries.filter((entry) => entry.isFile()).map(({ name }) => name),
  }
}

/** The schema files in the `meta` folder of a database or table, oldest first. */
export async function schemaFiles(folder: string): Promise<{ version: Tso; path: string }[]> {
  const { files } = await list(join(folder, 'meta'))
  return files.sort(byNumber).flatMap((name) => {
    const [, version] = SCHEMA_FILE.exec(name) ?? []
    return version ? [{ version: BigInt(version), path: join(folder, 'meta', name) }] : []
  })
}

/** Every series of a table, oldest first. `skip` is asked about each version or date that has a successor. */
export async function seriesOf(table: string, skip: (folder: string) => boolean): Promise<Series[]> {
  const found: Series[] = []
  const visit = async (folder: string, partition: string): Promise<void> => {
    const { folders, files } = await list(folder)
    const writers = new Map<string, Series>()
    for (const name of files) {
      const [, writer = '', number] = DATA_FILE.exec(name) ?? []
      if (!number) continue
      if (!writers.has(writer))
        writers.set(writer, { key: join(folder, writer), stream: `${partition}/${writer}`, files: [] })
      writers.get(writer)!.files.push({ number: Number(number), path: join(folder, name) })
    }
    for (const series of writers.values())
      found.push({ ...series, files: series.files.sort((a, b) => a.number - b.number) })

    const inner = folders.filter((name) => /^\d/.test(name))
    for (const name of inner) {
      const inTime = folder === table || DATE_FOLDER.test(name)
      if (inTime && name !== inner.at(-1) && skip(join(folder, name))) continue
      await visit(join(folder, name), inTime ? partition : `${partition}/${name}`)
    }
  }
  await visit(table, '')
  return found
}

export async function* linesOf(path: string): AsyncGenerator<string> {
  const input = createReadStream(path)
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) if (line) yield line
  } finally {
    input.destroy()
  }
}

async function firstCommit(path: string): Promise<Tso | undefined> {
  for await (const line of linesOf(path)) return parseEvent(line, `The file ${path}`).tso
  return undefined
}

/** The number of the file to read from for the commits after `tso`; undefined if it has been deleted. */
export async function seek({ files }: Series, tso: Tso): Promise<number | undefined> {
  // After a restart TiCDC repeats itself, so starts may fall. Any file that starts early enough leads to all the rest.
  let early = -1
  for (let late = files.length; late - early > 1;) {
    const middle = (early + late) >> 1
    const first = await firstCommit(files[middle]!.path)
    if (first !== undefined && first <= tso) early = middle
    else late = middle
  }
  return early < 0 && files[0]!.number > 1 ? undefined : files[Math.max(early, 0)]!.number
}
