import { createHmac } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import type { Task, TaskStatus } from '../../../src/engine/api'
import { describeWith, writeTask } from '../../rig'
import { Shop } from './shop'

describeWith('a task file with variables', ['mariadb', 'opensearch'], (mysql, search) => {
  it('leaves no value behind, and runs by its name wherever the variables are set', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const env = { PORT: String(mysql.port), SALT: 'planted-pepper', SKIPPED: 'planted-tenant' }
    const rule = (salt: string, skipped: string) => ({
      from: `${shop.name}.items`,
      where: `name <> '${skipped}'`,
      fields: {
        name: { value: `{{ hash(name, '${salt}') }}` },
        code: { value: "{{ hash(id, 'planted-literal') }}" },
      },
    })
    const sources = { main: { ...mysql.spec, port: '${PORT}' } } as unknown as Task['sources']
    const file = writeTask({ ...shop.task, sources, tables: [rule('${SALT}', '${SKIPPED}')] })
    const outputs = [await shop.cli(['run', file, '--until-caught-up'], { env })]
    expect(await search.document(shop.index, 1)).toMatchObject({
      name: createHmac('sha256', env.SALT).update('item1').digest('hex'),
    })

    const all = { ...env, [`${shop.name.toUpperCase()}_SALT`]: 'planted-literal' }
    expect(await shop.json(['run', shop.name], 2, { env: { ...all, SALT: 'another' } })).toMatchObject({
      tasks: [{ state: { problem: { code: 'secret-missing', message: 'The salt ${SALT} is not known.' } } }],
    })
    const byName = await shop.json<{ tasks: TaskStatus[] }>(['run', shop.name, '--until-caught-up'], 0, { env: all })
    expect(byName.tasks[0]).toMatchObject({ read: 0, written: 0 })

    const { calls, context } = await shop.service()
    const handedOver = await calls.handOver(shop.name)
    for (const name of Object.keys(all)) expect(handedOver).toContain(`\${${name}}`)
    context.secrets.values.readFrom(all)
    const manifests = await calls.exportKubernetes(shop.name, { slices: 1, image: 'millrace' })
    for (const name of Object.keys(all)) expect(manifests).toContain(`--from-literal=${name}=`)
    const files = readdirSync(shop.state, { withFileTypes: true }).filter((entry) => entry.isFile())
    const stored = files.map(({ name }) => readFileSync(join(shop.state, name), 'latin1'))
    expect(outputs[0]!.code).toBe(0)
    expect(JSON.stringify([outputs, handedOver, manifests, await calls.diagnostics(), stored])).not.toContain('planted')
  })
})
