import type { IndexSpec } from '../../model/target'
import { pathOf, SearchClient, type SearchSpec } from './client'
import { detect, type SearchDialect, MODULE_TYPES } from './dialect'
import { ifOffered, reasonOf, Refusal } from './failures'
import { definitionOf, type IndexDefinition } from './mapping'
import { ORDERING } from './ordering'

/** One task's view of a cluster: the connection, and what has been learnt about the server. */
export class Cluster {
  readonly client: SearchClient
  /** The versions that this process has sent to each name. They tell its own documents from any other writer's. */
  readonly sent = new Map<string, { lowest: number; highest: number }>()
  private detected?: Promise<SearchDialect>
  private readonly probes = new Map<string, Promise<void>>()

  constructor(
    readonly spec: SearchSpec,
    readonly task: string,
  ) {
    this.client = new SearchClient(spec)
  }

  dialect(): Promise<SearchDialect> {
    return (this.detected ??= detect(this.client).catch((error) => {
      this.detected = undefined
      throw error
    }))
  }

  /** The dialect, once the server has been asked about each field type of a module that the index would use. */
  async dialectFor(index: IndexSpec): Promise<SearchDialect> {
    const dialect = await this.dialect()
    for (;;) {
      const used = moduleTypesOf(definitionOf(index, dialect), dialect)
      await Promise.all(used.map((type) => this.probe(type, dialect)))
      if (used.every((type) => dialect.has(type))) return dialect
    }
  }

  /** Runs a request that carries the index's mapping, and again without any field type that the server turns down. */
  async withMapping<T>(index: IndexSpec, send: (dialect: SearchDialect) => Promise<T>): Promise<T> {
    const dialect = await this.dialectFor(index)
    for (;;) {
      const used = moduleTypesOf(definitionOf(index, dialect), dialect)
      try {
        return await send(dialect)
      } catch (error) {
        const missing = used.find((type) => names(error, type))
        if (!missing) throw error
        dialect.lacks(missing)
      }
    }
  }

  async refresh(names: string | readonly string[]): Promise<void> {
    await this.client.bytes({ method: 'POST', path: `${pathOf(names)}/_refresh`, what: `to refresh ${names}` })
  }

  async putSettings(index: string, body: object): Promise<void> {
    const path = `${pathOf(index)}/_settings`
    await this.client.bytes({
      method: 'PUT',
      path,
      body,
      what: `the settings of ${index}`,
      invalid: 'mapping-conflict',
    })
  }

  async drop(name: string): Promise<void> {
    await this.client.bytes({ method: 'DELETE', path: pathOf(name), what: `to delete ${name}` })
  }

  /** Simulating a template checks its mapping and changes nothing. Without the right to, `withMapping` finds out. */
  private probe(type: ModuleType, dialect: SearchDialect): Promise<void> {
    const ask = async (): Promise<void> => {
      const field = type === 'scaled_float' ? { type, scaling_factor: 1 } : { type }
      const body = {
        index_patterns: ['millrace-probe'],
        priority: 999,
        template:
          type === 'pattern_replace' ? { settings: { analysis: ORDERING } } : { mappings: { properties: { field } } },
      }
      const call = this.client.bytes({ method: 'POST', path: '/_index_template/_simulate', body, what: 'a mapping' })
      await ifOffered(call.catch((error) => (names(error, type) ? dialect.lacks(type) : Promise.reject(error))))
    }
    if (!dialect.has('requireAlias')) return Promise.resolve()
    const probe = this.probes.get(type) ?? ask()
    this.probes.set(type, probe)
    probe.catch(() => this.probes.delete(type))
    return probe
  }
}

type ModuleType = (typeof MODULE_TYPES)[number]

/** Those of fields, of sub-fields, of dynamic templates and of analysis settings. */
function moduleTypesOf(definition: IndexDefinition, dialect: SearchDialect): ModuleType[] {
  const text = JSON.stringify(definition)
  return MODULE_TYPES.filter((type) => text.includes(`"type":"${type}"`) && dialect.has(type))
}

/** Only the reason says which type a mapping was refused for. */
function names(error: unknown, type: string): boolean {
  return error instanceof Refusal && error.status === 400 && reasonOf(error.detail).includes(`type [${type}]`)
}
