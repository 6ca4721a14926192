import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { parseAllDocuments } from 'yaml'
import type { Task } from '../../../src/engine/model/task'
import { tempDir, writeTask } from '../../rig'
import type { Shop } from './shop'

interface Manifest {
  metadata: { labels: Record<string, string> }
  data: Record<string, string>
  spec: { template: { spec: { containers: { args: string[] }[] } } }
}

/** Gives each component's command as its pod would run it, with the ConfigMap in a folder. */
export async function deploy(
  shop: Shop,
  task: Task,
  slices: number,
): Promise<(component: string, index?: number) => string[]> {
  const { code, stdout, stderr } = await shop.cli([
    'export',
    writeTask(task),
    '--kubernetes',
    '--slices',
    String(slices),
  ])
  expect(code, stderr).toBe(0)
  const manifests = parseAllDocuments(stdout).map((document) => document.toJS() as Manifest)
  const part = (component: string): Manifest =>
    manifests.find(({ metadata }) => metadata.labels['app.kubernetes.io/component'] === component)!
  const folder = tempDir()
  for (const [name, text] of Object.entries(part('plan').data)) writeFileSync(join(folder, name), text)
  // The `--state` that the shop adds comes later, and wins.
  return (component, index = 0) =>
    part(component).spec.template.spec.containers[0]!.args.map((arg) =>
      arg
        .replace('/etc/millrace', folder)
        .replace('$(JOB_COMPLETION_INDEX)', String(index))
        .replace(/^0\.0\.0\.0:\d+$/, '0'),
    )
}

/** A pod has a state folder of its own. */
export const pod = (): { state: string } => ({ state: tempDir() })
