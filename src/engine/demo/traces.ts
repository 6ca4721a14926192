import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { MillraceError } from '../errors'
import type { SourceSpec, TargetSpec } from '../model/task'
import type { Service } from '../service'
import { SHOP_TABLES } from './shop'

interface Record {
  pid: number
  task: string
  connections: string[]
}

function alive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

function unlessMissing(error: unknown): void {
  if (!(error instanceof MillraceError && error.code === 'not-found')) throw error
}

/** The demo's task and connections. A file lists them, so that the next start removes them after a crash. */
export class Traces {
  private readonly file: string

  constructor(
    private readonly calls: Service['calls'],
    stateDir: string,
  ) {
    this.file = join(stateDir, 'demo.json')
  }

  /** Gives the task's name. */
  async add(source: SourceSpec, target: TargetSpec): Promise<string> {
    const taken = new Set((await this.calls.listTasks()).map(({ task }) => task.name))
    let name = 'demo-shop'
    for (let number = 2; taken.has(name); number++) name = `demo-shop-${number}`
    const saved = [
      await this.calls.saveConnection(
        { id: '', name: 'Demo MariaDB', preset: 'mariadb', role: 'source', spec: source },
        {},
      ),
      await this.calls.saveConnection(
        { id: '', name: 'Demo OpenSearch', preset: 'opensearch', role: 'target', spec: target },
        {},
      ),
    ]
    const record: Record = { pid: process.pid, task: name, connections: saved.map(({ id }) => id) }
    await writeFile(this.file, JSON.stringify(record))
    const ends = {
      sources: { main: { ...source, connection: saved[0]!.id } },
      target: { ...target, connection: saved[1]!.id },
    }
    await this.calls.saveTask({ version: 1, name, ...ends, tables: SHOP_TABLES }, { replace: false })
    return name
  }

  /** Leaves those of a demo that another process is running, and connections that the user's own tasks have taken up. */
  async remove(): Promise<void> {
    const record = await readFile(this.file, 'utf8')
      .then((text) => JSON.parse(text) as Record)
      .catch(() => undefined)
    if (!record || (record.pid !== process.pid && alive(record.pid))) return
    await this.calls.stopTask(record.task).catch(unlessMissing)
    await this.calls.deleteTask(record.task).catch(unlessMissing)
    for (const { id, usedBy } of await this.calls.listConnections()) {
      if (record.connections.includes(id) && usedBy.length === 0) await this.calls.deleteConnection(id)
    }
    await rm(this.file)
  }
}
