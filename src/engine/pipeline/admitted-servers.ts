import { MillraceError } from '../errors'
import type { Source } from '../model/source'

/** The server that answered last at each source's address, and how many have answered in all. */
export interface ServerIdentities {
  servers: string[]
  seen: number
}

/**
 * What a server says counts only once the task has been let into its indices with that server as the source. Behind a
 * load balancer there are several, and each is admitted once.
 */
export class AdmittedServers {
  private admitted?: ServerIdentities
  private refused = false

  constructor(private readonly sources: ReadonlyMap<string, Source>) {}

  /** Whether a server has answered that no plan has met. It costs nothing to ask. */
  get strangerSeen(): boolean {
    return this.admitted !== undefined && this.admitted.seen !== this.seen
  }

  async answering(): Promise<ServerIdentities> {
    const servers = await Promise.all(
      [...this.sources].map(async ([name, source]) => `${await source.identify?.()} ${name}`),
    )
    return { servers, seen: this.seen }
  }

  holds({ servers, seen }: ServerIdentities): boolean {
    const { admitted } = this
    return !admitted || (admitted.seen === seen && servers.every((server) => admitted.servers.includes(server)))
  }

  /** `refused`: an index is paused, perhaps because of this server. It is then not taken for one of the others. */
  admit({ servers, seen }: ServerIdentities, refused: boolean): void {
    const others = refused || this.refused ? [] : (this.admitted?.servers ?? [])
    this.admitted = { servers: [...new Set([...others, ...servers])], seen }
    this.refused = refused
  }

  /** Call it after a query, before its answer is used. */
  async confirm(): Promise<void> {
    if (this.holds(await this.answering())) return
    throw new MillraceError('schema-changed', 'Another server answers at the address of a source.')
  }

  private get seen(): number {
    return [...this.sources.values()].reduce((sum, { serversSeen }) => sum + (serversSeen || 1), 0)
  }
}
