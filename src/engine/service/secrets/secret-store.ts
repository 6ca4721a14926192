import { randomUUID } from 'node:crypto'
import type { Records, Store } from '../../store'
import type { Keychain } from '../context'

/** All that the state folder knows of a secret: that one was entered. A stored format. */
interface Mark {
  /** Changes with the secret, so that another process reads the keychain again. */
  stamp: string
  /** The user said that the account has none. */
  empty: boolean
  /** The key of this record. Absent in those of older versions. */
  account?: string
  /** The keychain entry, which copies share until one of them changes. Default: the account's own name. */
  entry?: string
  /** When it was entered, in epoch ms. */
  at?: number
}

/** Secrets by account: in the keychain, or in memory where there is none. */
export class SecretStore {
  private readonly marks: Records<Mark>
  /** By stamp. */
  private readonly cache = new Map<string, string>()

  constructor(
    store: Store,
    private readonly keychain: Keychain | undefined,
    private readonly onKeychainFault: (error: unknown) => void,
  ) {
    this.marks = store.records('secret')
  }

  /** Whether a secret was entered, or the user said that there is none. It need not be at hand. */
  knows(account: string): boolean {
    return this.marks.get(account) !== undefined
  }

  /** Whether a secret that is not empty was entered. */
  expects(account: string): boolean {
    return this.marks.get(account)?.empty === false
  }

  /** The oldest account that starts with this text. */
  firstWith(prefix: string): string | undefined {
    return this.marks.list().find(({ account }) => account?.startsWith(prefix))?.account
  }

  /** The accounts that start with this text, and were last set before this time. */
  enteredBefore(prefix: string, time: number): string[] {
    return this.marks.list().flatMap(({ account, at = 0 }) => (account?.startsWith(prefix) && at < time ? account : []))
  }

  /** The keychain is asked only for what this state folder put there, so a login without a password never opens it. */
  async get(account: string): Promise<string | undefined> {
    const mark = this.marks.get(account)
    if (!mark) return undefined
    if (mark.empty) return ''
    const value =
      this.cache.get(mark.stamp) ?? (await this.keychain?.get(mark.entry ?? account).catch(this.onKeychainFault))
    if (typeof value !== 'string') return undefined
    this.cache.set(mark.stamp, value)
    return value
  }

  /** `label` starts the name of the keychain entry. Gives false if the secret is only held in memory. */
  async set(account: string, value: string, label = account): Promise<boolean> {
    const stamp = randomUUID()
    const entry = `${label} ${stamp.slice(0, 13)}`
    this.cache.set(stamp, value)
    const written = value && this.keychain?.set(entry, value).then(() => true, this.onKeychainFault)
    const lasts = !value || (await written) === true
    await this.replace(account, { stamp, empty: !value, account, entry, at: Date.now() })
    return lasts
  }

  /** Needs no keychain, so it also works for a secret that is not at hand. Does nothing if `to` has a secret. */
  copy(from: string, to: string): void {
    const mark = this.marks.get(from)
    if (mark && !this.knows(to)) this.marks.put(to, { ...mark, account: to, entry: mark.entry ?? from })
  }

  delete(account: string): Promise<void> {
    return this.replace(account, undefined)
  }

  private async replace(account: string, mark: Mark | undefined): Promise<void> {
    const before = this.marks.get(account)
    if (mark) this.marks.put(account, mark)
    else this.marks.delete(account)
    if (!before || before.empty || this.marks.list().some(({ stamp }) => stamp === before.stamp)) return
    this.cache.delete(before.stamp)
    await this.keychain?.delete(before.entry ?? account).catch(this.onKeychainFault)
  }
}
