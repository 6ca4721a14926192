import { onTestFinished } from 'vitest'
import type { SourceSpecOf, Task } from '../../../src/engine/model/task'
import { createService, type Service, type ServiceHost } from '../../../src/engine/service'
import { tempDir } from '../../rig/workspace'

// No test that uses these connects to anything.
export const spec: SourceSpecOf<'mysql'> = { kind: 'mysql', host: 'db.invalid', user: 'repl' }
export const task: Task = {
  version: 1,
  name: 'shop',
  sources: { main: spec },
  target: { kind: 'elasticsearch', url: 'https://search.invalid' },
  tables: [{ from: 'shop.orders' }],
}

export async function open(host: Partial<ServiceHost> = {}): Promise<Service> {
  const service = await createService({ stateDir: tempDir(), ...host })
  onTestFinished(() => service.close())
  return service
}
