import { writeFileSync } from 'node:fs'
import { expect } from 'vitest'
import { stringify } from 'yaml'
import type { Rule, Task } from '../../../src/engine/model/task'
import { readDocuments } from '../../cases/documents'
import type { Scene } from '../../cases/scene'
import { freePort, millrace, type RunningCli, spawnMillrace, type SqlServer, tempDir, writeTask } from '../../rig'
import type { TcpProxy } from '../tcp-proxy'
import type { Dice } from './dice'

const SHARDS = ['s_0', 's_1']
/** Each shard's rows have these many keys, and are never deleted. */
const ROWS = 40
const THROWS = '(row) => { if (row.id % 4 === 0) throw new Error("broken"); return row }'
const RULES: Partial<Rule>[] = [{}, { code: THROWS }, { id: "new{{ (id % 4 ? id : 'text') * 1 }}-{{ $table }}" }]

const tablesOf = (
  note: string,
  rows: number,
) => `CREATE TABLE mark(id INT PRIMARY KEY, n INT); INSERT INTO mark VALUES (1, 0);
  ${SHARDS.map(
    (
      table,
    ) => `CREATE TABLE ${table}(id INT PRIMARY KEY, shard CHAR(3), note CHAR(9), mark_id INT DEFAULT 1, KEY (mark_id));
    INSERT INTO ${table}(id, shard, note) SELECT seq, '${table}', '${note}' FROM seq_1_to_${rows};`,
  ).join('')}`

/** Runs a task from a file, and does to it at random what a person in a hurry might. Nobody gives a consent. */
export class Operator {
  private readonly state = tempDir()
  private readonly file = writeTask({})
  private readonly revoked = new Set<string>()
  private readonly accounts: string
  private engine?: RunningCli
  private monitor = ''
  private edit = { rule: RULES[0]!, onStaging: false, intrudes: false }
  private behindProxy: SqlServer
  private rebuilding = false
  private marks = 0

  constructor(
    private readonly scene: Scene,
    private readonly staging: SqlServer,
    private readonly proxy: TcpProxy,
    private readonly dice: Dice,
  ) {
    this.accounts = `'${scene.database}'@'%', '${scene.database}'@'localhost'`
    this.behindProxy = scene.mysql
  }

  async setUp(): Promise<void> {
    const { scene, accounts } = this
    const grants = `CREATE USER ${accounts}; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${accounts};
      ${['mark', ...SHARDS].map((table) => `GRANT SELECT ON ${table} TO ${accounts}`).join(';')}`
    await scene.sql(tablesOf('live', ROWS) + grants)
    await this.staging.query(
      `CREATE DATABASE ${scene.database}; USE ${scene.database}; ${tablesOf('staging', 1)} ${grants}`,
    )
    await scene.search.request('PUT', `${scene.database}_theirs/_doc/1?refresh=true`, { note: 'theirs' })
    await this.finish()
    await this.restart()
  }

  async tearDown(): Promise<void> {
    await this.kill()
    await this.scene.mysql.query(`DROP USER IF EXISTS ${this.accounts}`)
  }

  /** Gives the name of what it did. */
  async act(): Promise<string> {
    const { dice, scene } = this
    const actions: Record<string, () => unknown> = {
      edit: () => this.save({ rule: dice.pick(RULES) }),
      repoint: () => this.save({ onStaging: !this.edit.onStaging }),
      intrude: () => this.save({ intrudes: !this.edit.intrudes }),
      kill: () => this.restart(),
      reload: () => scene.sql(`ALTER TABLE ${dice.pick(SHARDS)} MODIFY note CHAR(${10 + dice.below(50)})`),
      grant: () => this.toggleGrant(dice.pick(SHARDS)).then(() => this.restart()),
      swap: () => this.pointAt(this.behindProxy === this.staging ? scene.mysql : this.staging),
      namesake: () => millrace(['run', writeTask(this.task({ onStaging: true })), '--until-caught-up']),
      rebuild: async () => {
        const { code } = await this.command(
          'rebuild',
          this.rebuilding ? 'finish' : 'start',
          scene.database,
          `${scene.database}_out`,
        )
        if (code === 0) this.rebuilding = !this.rebuilding
      },
    }
    const name = dice.pick(Object.keys(actions))
    await actions[name]!()
    return name
  }

  /** No row has lost its document or been given staging's, and the other writer's index is as it was. */
  async expectNothingLost(after: string): Promise<void> {
    const rows = new Set((await this.documents()).map(({ id, shard, note }) => `${shard} ${id} ${note}`))
    const all = SHARDS.flatMap((shard) => Array.from({ length: ROWS }, (_, at) => `${shard} ${at + 1} live`))
    expect([...rows].sort(), after).toEqual(all.sort())
    expect(await readDocuments(this.scene.search, `${this.scene.database}_theirs`, JSON.parse), after).toEqual({
      1: { note: 'theirs' },
    })
  }

  /** Changes the row that every document embeds. Gives whether the task was then seen green, which must be true. */
  async expectHonestStatus(after: string): Promise<boolean> {
    const read = (path: string) =>
      fetch(this.monitor + path).then(
        (reply) => reply.text(),
        () => '',
      )
    const changes = async () => Number(/^millrace_changes_total\S* (\d+)/m.exec(await read('/metrics'))?.[1] ?? NaN)
    const before = await changes()
    await this.scene.sql(`UPDATE mark SET n = ${++this.marks}`)
    for (const until = Date.now() + 2500; Date.now() < until; await new Promise((resolve) => setTimeout(resolve, 5))) {
      if (!((await changes()) > before) || !/"health":"ok","lagMs":0,/.test(await read('/healthz'))) continue
      for (const { mark } of await this.documents()) expect(mark.n, `green after ${after}`).toBe(this.marks)
      return true
    }
    return false
  }

  /** Puts everything back, after which the task must catch up without a question. */
  async finish(): Promise<void> {
    await this.kill()
    this.save({ rule: RULES[0]!, onStaging: false, intrudes: false })
    this.pointAt(this.scene.mysql)
    for (const shard of [...this.revoked]) await this.toggleGrant(shard)
    const { code, stdout, stderr } = await this.command('run', this.file, '--until-caught-up')
    expect(code, stdout + stderr).toBe(0)
    expect((await this.documents()).map(({ mark }) => mark.n)).toEqual(Array(SHARDS.length * ROWS).fill(this.marks))
  }

  private task({ rule, onStaging, intrudes }: Partial<Operator['edit']>): Task {
    const { database, mysql, search } = this.scene
    const embed = [{ as: 'mark', from: `${database}.mark`, match: { id: 'mark_id' } }]
    const intruder = intrudes ? [{ from: `${database}.mark`, to: `${database}_theirs` }] : []
    return {
      version: 1,
      name: database,
      sources: { main: { ...mysql.spec, user: database, port: onStaging ? this.staging.port : this.proxy.port } },
      target: search.spec,
      tables: [{ from: `${database}.s_*`, to: `${database}_out`, embed, ...rule }, ...intruder],
      limits: { lateWriteSeconds: 2 },
    }
  }

  private async documents() {
    const documents = await readDocuments(this.scene.search, `${this.scene.database}_out`, JSON.parse)
    return Object.values(documents) as { id: number; shard: string; note: string; mark: { n: number } }[]
  }

  private save(change: Partial<Operator['edit']>): void {
    writeFileSync(this.file, stringify(this.task(Object.assign(this.edit, change))))
  }

  private pointAt(server: SqlServer): void {
    this.proxy.pointAt((this.behindProxy = server))
    this.proxy.cut()
  }

  private toggleGrant(shard: string): Promise<void> {
    if (this.revoked.delete(shard)) return this.scene.sql(`GRANT SELECT ON ${shard} TO ${this.accounts}`)
    this.revoked.add(shard)
    return this.scene.sql(`REVOKE SELECT ON ${shard} FROM ${this.accounts}`)
  }

  private command(...words: string[]) {
    return millrace([...words, '--state', this.state])
  }

  private async kill(): Promise<void> {
    this.engine?.process.kill('SIGKILL')
    await this.engine?.exited
  }

  /** A file that the pre-check refuses ends the run, as it should. */
  private async restart(): Promise<void> {
    await this.kill()
    const port = await freePort()
    this.monitor = `http://127.0.0.1:${port}`
    this.engine = await spawnMillrace(['run', this.file, '--state', this.state, '--listen', String(port)])
    await this.engine.waitFor(/Started\./).catch(() => undefined)
  }
}
