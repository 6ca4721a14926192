import { quoteText } from './quote'
import type { Session } from './session'
import { tokenize } from './tokens'

/** The rights of the connected user, with those of its active roles. */
export class Grants {
  private constructor(
    /** As a GRANT statement names it. */
    readonly account: string,
    private readonly global: ReadonlySet<string>,
  ) {}

  static async of(session: Session): Promise<Grants> {
    const global = new Set<string>()
    for (const [line] of await session.query('SHOW GRANTS')) {
      const keys = [...tokenize(String(line))].map((token) => token.key || '_').join(' ')
      for (const right of /^GRANT (.*) ON \* \. \* TO /.exec(keys)?.[1]?.split(' , ') ?? []) global.add(right)
    }
    const current = String((await session.query('SELECT CURRENT_USER()'))[0]![0])
    const at = current.lastIndexOf('@')
    return new Grants([current.slice(0, at), current.slice(at + 1)].map(quoteText).join('@'), global)
  }

  /** Whether it holds each of these rights on `*.*`. */
  has(...rights: string[]): boolean {
    return this.global.has('ALL PRIVILEGES') || rights.every((right) => this.global.has(right))
  }

  /** Whether the catalog shows it every trigger, view and routine, with its text. */
  get seesPrograms(): boolean {
    return this.has('SELECT', 'TRIGGER', 'SHOW VIEW')
  }
}
