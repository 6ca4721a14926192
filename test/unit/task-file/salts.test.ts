import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Task } from '../../../src/engine/model/task'
import { exportTasks } from '../../../src/engine/task/export'
import { readTaskFile } from '../../../src/engine/task/file'
import { splitSalts } from '../../../src/engine/task/salts'
import { withValues, withVariablesBack, withVariablesEscaped } from '../../../src/engine/task/variables'
import { task } from '../service/fixtures'

const hashing = (value: string): Task => ({ ...task, tables: [{ from: 'shop.orders', fields: { email: { value } } }] })
const valueOf = ({ tables }: Task) => tables[0]!.fields!.email!.value

describe('a salt that is written out', () => {
  it.each([
    ["{{ hash(email, 'pepper') }}", "{{ hash(email, '${SHOP_SALT}') }}"],
    ['{{ email | lower | SHA256("pep\\"per") }}', '{{ email | lower | SHA256("${SHOP_SALT}") }}'],
    ['{{ hash(email, 12345) }}', '{{ hash(email, ${SHOP_SALT}) }}'],
    ["{{ hash(concat(a, ','), 'x' ~ slice(b, 1)) }}", "{{ hash(concat(a, ','), '${SHOP_SALT}' ~ slice(b, 1)) }}"],
    ["{{ hash(a, concat(b, 'x}}')) }}", "{{ hash(a, concat(b, '${SHOP_SALT}')) }}"],
    [
      "it's {{ hash(a, 'x') }}{{ hash(b, 'y') ~ hash(c, 'x') }}",
      "it's {{ hash(a, '${SHOP_SALT}') }}{{ hash(b, '${SHOP_SALT_2}') ~ hash(c, '${SHOP_SALT}') }}",
    ],
    ["{{ hash(a, '${SHOP_SALT}') ~ hash(b, 'y') }}", "{{ hash(a, '${SHOP_SALT}') ~ hash(b, '${SHOP_SALT_2}') }}"],
    ["{{ hash(email, 'half typ", "{{ hash(email, '${SHOP_SALT}"],
  ])('leaves %s', (written, saved) => expect(valueOf(splitSalts(hashing(written)).task)).toBe(saved))

  it.each(["{{ hash('text') ~ replace(a, 'b', 'c') }}", '{{ hash(a, `my salt`) }}', "hash(a, 'no expression')"])(
    'is not seen in %s',
    (written) => expect(splitSalts(hashing(written)).salts.size).toBe(0),
  )

  it('is found in ids, keys and embedded tables, and never exported', () => {
    const value = "{{ hash(a, 'pepper') }}"
    const embed = [{ as: 'b', from: 'a.b', match: { a: 'a' }, fields: { a: { value } } }]
    const text = exportTasks([{ ...task, tables: [{ from: 'a.a', id: value, key: [value], embed }] }])
    expect(text).not.toMatch(/pepper|variables/)
    expect(text.match(/\$\{SHOP_SALT\}/g)).toHaveLength(3)
  })

  it('comes back as exactly the text that an older version saved', async () => {
    const parts = ['{{', '}}', 'hash(', 'a', ',', ')', "'", '"', '\\', '|', '1', '$', '${X}', "hash(a,'", ' ']
    await fc.assert(
      fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 12 }), (middle) => {
        const old = hashing(`{{ hash(a, '${middle.join('')}') }}`)
        const { task: saved, salts } = splitSalts(withVariablesEscaped(old))
        expect(valueOf(withValues(saved, Object.fromEntries(salts)))).toBe(valueOf(old))
      }),
      { seed: 1, numRuns: 1000 },
    )
  })
})

describe('a variable', () => {
  const FILE = `version: 1
name: shop-\${STAGE}
sources:
  main: { kind: mysql, host: '\${HOST}', port: '\${PORT}', user: repl, tls: { verify: '\${VERIFY}' } }
target: { kind: elasticsearch, url: '\${URL}' }
naming: { case: '\${CASE}' }
schedules: [{ cron: '\${CRON}', run: '\${RUN}' }]
settings: { analysis: { filter: { f: { replacement: '\${group}' } } } }
tables:
  - from: \${DATABASE}.orders
    where: tenant = '\${TENANT}' and note <> '$\${TENANT}'
    id: "{{ hash(id, '\${SALT}') }}"
`
  const env = {
    ...{ STAGE: 'test', HOST: 'db.invalid', PORT: '3307', VERIFY: 'no', URL: 'https://me:hunter2@search.invalid' },
    ...{ CASE: 'UPPER', CRON: '7 3 * * *', RUN: 'reload', DATABASE: 'sales', TENANT: 'acme${PORT}', SALT: 'pepper' },
  }
  const read = () => readTaskFile(FILE, { env })

  it('keeps its name in any key, and gives the same task when it is filled in later', () => {
    const { tasks, asWritten } = read()
    expect(JSON.stringify(asWritten)).not.toMatch(/invalid|3307|false|hunter2|upper|7 3|reload|sales|acme|pepper/i)
    expect(withValues(asWritten[0]!, env)).toEqual(tasks[0])
    expect(tasks[0]).toMatchObject({ name: 'shop-test', sources: { main: { port: 3307, tls: { verify: false } } } })
  })

  it('is exported as its name, in a file that reads as the same task', () => {
    const { tasks, asWritten } = read()
    const exported = exportTasks(asWritten)
    expect(readTaskFile(exported, { env }).tasks).toEqual(tasks)
    expect(readTaskFile(exported).tasks).toEqual(asWritten)
  })

  it('names the key of a value that does not fit, and not the value', () => {
    const fill = (change: object) => () => withValues(read().asWritten[0]!, { ...env, ...change })
    expect(fill({ PORT: 'hunter2' })).toThrow(
      /^sources\.main\.port, with its variables filled in: "port" must be a number\.$/,
    )
    expect(fill({ SALT: "a' hunter2" })).toThrow(/The salt in SALT does not fit its quotes in the expression\.$/)
  })

  it('outlasts a change to the selection of tables', () => {
    const [written, expanded] = [read().asWritten[0]!, read().tasks[0]!]
    const tables = [{ from: 'crm.people' }, { ...expanded.tables[0]!, to: 'orders' }, ...expanded.tables]
    expect(withVariablesBack({ tables }, expanded, written)).toEqual([
      { from: 'crm.people' },
      { ...written.tables[0], to: 'orders' },
      ...written.tables,
    ])
  })
})
