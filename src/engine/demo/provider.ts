/** A server of the demo, on loopback. */
export interface DemoServer {
  port: number
  /** Ends it and deletes its data. */
  remove(): Promise<void>
}

/** A way to come by the demo's servers. */
export interface Provider {
  /** What a start would download. Throws if this machine cannot run the demo this way. */
  installs(): Promise<string[]>
  /** Its root user has `password`. */
  mariadb(password: string, signal: AbortSignal): Promise<DemoServer>
  opensearch(signal: AbortSignal): Promise<DemoServer>
}
