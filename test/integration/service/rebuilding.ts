import { expect } from 'vitest'
import type { Rebuild, RebuildOptions, Rule, Task, TaskSummary } from '../../../src/engine/api'
import type { Service } from '../../../src/engine/service'
import type { SearchServer } from '../../rig'
import { following, type Shop } from './shop'

export interface Described {
  aliases: Record<string, object>
  mappings: { dynamic?: string; properties: Record<string, Record<string, unknown>> }
  settings: Record<string, unknown>
}

/** A shop's task that follows in this process, with the steps that the app takes to rebuild its index. */
export class Rebuilding {
  private constructor(
    readonly shop: Shop,
    readonly service: Service,
    private readonly search: SearchServer,
  ) {}

  static async start(shop: Shop, search: SearchServer, task: Task = shop.task): Promise<Rebuilding> {
    const service = await shop.service()
    await service.calls.saveTask(task, { replace: false })
    await service.calls.startTask(shop.name)
    await following(service, shop.name)
    return new Rebuilding(shop, service, search)
  }

  async summary(): Promise<TaskSummary> {
    return (await this.service.calls.listTasks())[0]!
  }

  async edited(rule: Rule): Promise<Task> {
    return { ...(await this.summary()).task, tables: [{ from: `${this.shop.name}.items`, ...rule }] }
  }

  async save(rule: Rule): Promise<void> {
    await this.service.calls.saveTask(await this.edited(rule), { replace: true })
    await this.caughtUp()
  }

  async rebuild(rule?: Rule, options?: RebuildOptions): Promise<Rebuild> {
    const { name, index } = this.shop
    await this.service.calls.startRebuild(name, index, rule && (await this.edited(rule)), options)
    await (rule ? this.save(rule) : this.caughtUp())
    return this.ready()
  }

  async ready(): Promise<Rebuild> {
    await expect.poll(async () => (await this.summary()).rebuilds[0]!.blockers).toEqual([])
    return (await this.summary()).rebuilds[0]!
  }

  async swap(): Promise<void> {
    await this.ready()
    await this.service.calls.swapRebuild(this.shop.name, this.shop.index)
    await this.caughtUp()
  }

  async finish(): Promise<void> {
    await this.service.calls.finishRebuild(this.shop.name, this.shop.index)
    await this.caughtUp()
  }

  async caughtUp(): Promise<void> {
    await this.service.context.runs.settle(this.shop.name)
    await this.service.context.runOf(this.shop.name)!.caughtUp()
  }

  /** The text of every document, in every generation. */
  async everything(): Promise<string> {
    return JSON.stringify(await this.search.request('GET', `${this.shop.index}*/_search?size=1000`))
  }

  /** The one index that a name stands for. */
  async described(name = this.shop.index): Promise<Described & { concrete: string }> {
    const reply = await this.search.request<Record<string, Described>>('GET', `${name}?flat_settings=true`)
    expect(Object.keys(reply)).toHaveLength(1)
    const [concrete, described] = Object.entries(reply)[0]!
    return { ...described, concrete }
  }

  async hits(query: object, name = this.shop.index): Promise<number> {
    return (await this.search.request<{ count: number }>('POST', `${name}/_count`, { query })).count
  }
}
