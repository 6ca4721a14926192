import * as fc from 'fast-check'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { Parser } from 'yaml'
import { readTaskFile } from '../../../src/engine/task/file'

const YAML = `version: 1
name: shop
sources:
  main:
    kind: mysql
    host: db.example
    port: 3306
    user: repl
target:
  kind: elasticsearch
  url: https://search.example:9200
tables:
  - from: shop.orders
    exclude: [memo]
`
const TASK = {
  version: 1,
  name: 'shop',
  sources: { main: { kind: 'mysql', host: 'db.example', port: 3306, user: 'repl' } },
  target: { kind: 'elasticsearch', url: 'https://search.example:9200' },
  tables: [{ from: 'shop.orders', exclude: ['memo'] }],
}
const JSON_TEXT = JSON.stringify(TASK, null, '\t')
const withPassword = (value: string): string => YAML.replace('user: repl', () => `user: repl\n    password: ${value}`)

describe('files as people save them', () => {
  it.each([
    ['plain', YAML],
    ['a byte-order mark and CRLF', `\ufeff${YAML.replaceAll('\n', '\r\n')}`],
    ['CR alone', YAML.replaceAll('\n', '\r')],
    ['comments and markers', `# shop\n---\n${YAML}...\n---\n# nothing more\n`],
    ['a Markdown fence', `\`\`\`yaml\n${YAML}\`\`\`\n`],
    ['odd case', YAML.replace('name:', 'Name:').replace('tables', 'TABLES').replace('mysql', 'MySQL')],
    ['quoted numbers', YAML.replace('3306', '"3306"').replace('version: 1', "version: '1'")],
    ['one value for a list', YAML.replace('[memo]', 'memo')],
    ['a key without a value', `${YAML}limits:\n`],
    ['JSON with tabs', JSON_TEXT],
    ['JSON with comments and trailing commas', `// shop\n${JSON_TEXT.replace('"memo"', '"memo", /* large */')}`],
    ['JSON that names its schema', JSON.stringify({ $schema: './task.schema.json', ...TASK })],
  ])('reads %s', (_, text) => {
    expect(readTaskFile(text)).toMatchObject({ problems: [] })
    expect(readTaskFile(text).tasks).toEqual([TASK])
  })

  it.each(['0123', '1e3', '0x1F', 'true', '1.50', '12345678901234567890'])('keeps the password %s as typed', (text) => {
    expect(readTaskFile(withPassword(text)).tasks[0]?.sources.main?.password).toBe(text)
  })

  it('takes a bare tls key as a wish for TLS', () => {
    expect(readTaskFile(YAML.replace('user: repl', 'user: repl\n    tls:')).tasks[0]?.sources.main?.tls).toEqual({})
  })

  it('reads several tasks, with anchors and merge keys', () => {
    const list = `- &shop ${JSON.stringify(TASK)}\n- { <<: *shop, name: second }\n`
    const { tasks } = readTaskFile(`${list}---\n${YAML.replace('name: shop', 'name: third')}`)
    expect(tasks).toEqual([TASK, { ...TASK, name: 'second' }, { ...TASK, name: 'third' }])
  })
})

describe('faults', () => {
  it.each([
    [YAML.replace('exclude', 'exlude'), 14, 5, 'tables[0].exlude', /Did you mean "exclude"/],
    [YAML.replace('user:', 'username:'), 8, 5, 'sources.main.username', /Did you mean "user"/],
    [YAML.replace('mysql', 'mariadb'), 5, 11, 'sources.main.kind', /Did you mean "mysql"/],
    [YAML.replace('3306', '99999'), 7, 5, 'sources.main.port', /at most 65535/],
    [YAML.replace('3306', 'many'), 7, 5, 'sources.main.port', /must be a number/],
    [YAML.replace('    host: db.example\n', ''), 4, 3, 'sources.main.host', /is missing/],
    [YAML.replace('https://', ''), 11, 3, 'target.url', /not an http or https URL/],
    [YAML.replace('name: ', 'name:\u00a0'), 2, 6, undefined, /no-break space/],
    [YAML.replace('name: shop', 'name: "shop\\0"'), 2, 1, 'name', /control character/],
    [`${YAML}Name: again\n`, 15, 1, 'name', /given twice/],
    [`${YAML}    source: other\n`, 15, 5, 'tables[0].source', /no source "other"/],
    [`${YAML}  - to: index\n`, 15, 5, 'tables[1]', /either "from" or "querySql"/],
    [`${YAML}schedules:\n  - { cron: nightly, run: reload }\n`, 16, 7, 'schedules[0].cron', /not a valid schedule/],
    [`${YAML.replace('version: 1', 'version: 2')}future: true\n`, 1, 1, 'version', /version 2.*Upgrade/],
    [`${YAML}---\n${YAML}`, 17, 1, 'name', /Two tasks/],
    [`${YAML}    id: {{ id }}\n`, 15, 9, undefined, /needs quotes/],
    [YAML.replace('  kind: elasticsearch', '\tkind: elasticsearch'), 10, 1, undefined, /tab/],
    [YAML.replace('shop.orders', 'shop.caf\ufffd'), 13, 19, undefined, /UTF-8/],
  ])('places and explains fault %#', (text, line, column, key, words) => {
    const { tasks, problems } = readTaskFile(text)
    expect(tasks).toEqual([])
    expect(problems.map((found) => [found.line, found.column, found.key])).toEqual([[line, column, key]])
    expect(`${problems[0]?.message} ${problems[0]?.remedy}`).toMatch(words)
  })

  it('gives all faults at once', () => {
    const { problems } = readTaskFile(YAML.replace('3306', '0').replace('exclude', 'exlude'))
    expect(problems.map(({ line }) => line)).toEqual([7, 14])
  })

  it.each(['*hunter2', '!hunter2', '@hunter2', '"hunter2\\q"', '"hunter2', '[hunter2]', '|hunter2'])(
    'does not echo the malformed password %s',
    (text) => {
      const { problems } = readTaskFile(withPassword(text))
      expect(problems).not.toEqual([])
      expect(JSON.stringify(problems)).not.toContain('hunter2')
    },
  )

  it.each(['x,Hunter2', 'x, Hunter2', 'x,Hunter2: y', 'x,Hunter2,y', 'x},Hunter2', 'x},Hunter2: {', 'x,kind: Hunter2'])(
    'does not echo a part of the unquoted password %s',
    (password) => {
      const sources = `sources: { main: { host: db, user: repl, password: ${password}, kind: mysql } }\n`
      const { problems } = readTaskFile(YAML.replace(/sources:.*(?=target:)/s, sources))
      expect(problems).not.toEqual([])
      expect(JSON.stringify(problems)).not.toMatch(/hunter/i)
    },
  )

  it.each([
    'target: { kind: elasticsearch, url: https://me:x,Hunter2@search }',
    'target: { kind: elasticsearch, url: https://search, password:Hunter2 }',
    'target: { kind: elasticsearch, url: https://search, apiKey Hunter2: x }',
    'target: { kind: elasticsearch, url: https://search, pasword: x,Hunter2: y }',
    'target: { kind: hbase, url: https://search, ssh: { host: a, user: b, auth: Hunter2 } }',
    'target: { kind: hbase, url: https://search }\nnaming: { template: hash(a,Hunter2) }',
    'target:\n  kind: hbase\n  url: https://search\n  password: x\n  Hunter2:',
  ])('does not echo what may be a secret in %s', (target) => {
    const { problems } = readTaskFile(YAML.replace(/target:.*(?=tables:)/s, `${target}\n`))
    expect(problems).not.toEqual([])
    expect(JSON.stringify(problems)).not.toMatch(/hunter/i)
  })

  it('still names a misspelt key beside a password, and says to quote one with a comma', () => {
    const faultsOf = (keys: string) =>
      readTaskFile(YAML.replace(/target:.*(?=tables:)/s, `target: { kind: hbase, url: https://a, ${keys} }\n`)).problems
    expect(faultsOf('password: x, usr: me')).toMatchObject([{ key: 'target.usr', remedy: 'Did you mean "user"?' }])
    expect(faultsOf('password: x,y')).toMatchObject([{ line: 9, column: 52, remedy: expect.stringMatching(/quotes/) }])
  })

  it('answers any damage with a task or a problem', async () => {
    const cut = fc.nat(YAML.length)
    await fc.assert(
      fc.property(cut, fc.nat(20), fc.string({ maxLength: 4 }), (at, length, text) => {
        const { tasks, problems } = readTaskFile(YAML.slice(0, at) + text + YAML.slice(at + length))
        return tasks.length > 0 !== problems.length > 0
      }),
      { seed: 1, numRuns: 500 },
    )
  })
})

describe('limits', () => {
  const doubling = Array.from({ length: 25 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')
  it.each([
    ['length', `# ${'x'.repeat(8_000_000)}`],
    ['nesting', '['.repeat(1_000_000)],
    ['aliases', `a0: &a0 x\n${doubling}`],
    ['an alias inside itself', '&a [*a]'],
  ])('refuses too much %s', (_, text) => {
    expect(readTaskFile(text).problems).toMatchObject([{ code: 'limit-exceeded' }])
  })

  it('counts the values before it builds any', () => {
    const parsing = vi.spyOn(Parser.prototype, 'next')
    onTestFinished(() => parsing.mockRestore())
    parsing.mockImplementation(() => expect.unreachable())
    expect(readTaskFile(`[${'a,'.repeat(1_500_000)}]`).problems).toMatchObject([{ code: 'limit-exceeded' }])
  })

  it('reads 10,000 tables', () => {
    const rules = Array.from({ length: 10_000 }, (_, n) => `  - from: shop.t${n}\n`).join('')
    expect(readTaskFile(YAML + rules).tasks[0]?.tables).toHaveLength(10_001)
  })

  it('does not count a checkpoint against the length', () => {
    const packed = 'A'.repeat(9_000_000)
    expect(readTaskFile(`${YAML}handOver: ${packed}\n`).handOvers.get('shop') === packed).toBe(true)
  })
})

describe('variables', () => {
  const text = `${YAML.replace('3306', '${PORT}').replace('repl', '${USER}')}    code: 'row => \`\${row}\`'\n`

  it('expands after parsing, once, and not in code', () => {
    const user = 'a: "b"\n#${PORT}'
    const [task] = readTaskFile(text, { env: { PORT: '3307', USER: user } }).tasks
    expect(task?.sources.main).toMatchObject({ port: 3307, user })
    expect(task?.tables[0]?.code).toBe('row => `${row}`')
  })

  it('names an unset variable', () => {
    expect(readTaskFile(text, { env: { PORT: '1' } }).problems).toMatchObject([
      { line: 8, key: 'sources.main.user', message: 'The environment variable USER is not set.' },
    ])
  })

  it('keeps an escaped one as text', () => {
    expect(
      readTaskFile(
        YAML.replace('repl', () => '$${USER}'),
        { env: {} },
      ).tasks[0]?.sources.main?.user,
    ).toBe('${USER}')
  })

  it('expands nothing without an environment', () => {
    expect(readTaskFile(YAML.replace('repl', '${PATH}')).tasks[0]?.sources.main?.user).toBe('${PATH}')
  })
})
