import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { readTaskFile } from '../../../src/engine/task/file'
import { jsonSchema } from '../../../src/engine/task/json-schema'
import { keyReference } from './reference'

// After a change to the schema, `npx vitest run test/unit/task-file/published -u` writes both files again.
const page = new URL('../../../docs/task-file.md', import.meta.url)
const MARK = '<!-- Generated from the schema: npx vitest run test/unit/task-file/published -u -->\n'
const [prose] = readFileSync(page, 'utf8').split(MARK)

it('publishes the current JSON Schema', async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot('../../../docs/task.schema.json')
})

it('documents every key of the current schema', async () => {
  await expect(`${prose}${MARK}\n${keyReference()}`).toMatchFileSnapshot('../../../docs/task-file.md')
})

it('opens with an example that reads', () => {
  const example = /```yaml\n(.*?)```/s.exec(prose!)![1]!
  expect(readTaskFile(example)).toMatchObject({ problems: [], tasks: [{ name: 'shop' }] })
})
