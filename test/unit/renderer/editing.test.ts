import { describe, expect, it } from 'vitest'
import { computed, ref, shallowRef } from 'vue'
import type { Preview, Rule, TableSchema, Task } from '../../../src/engine/api'
import { checkTask } from '../../../src/engine/task/check'
import { useEditing } from '../../../src/renderer/mapping/editing'
import type { LivePreview, RowField } from '../../../src/renderer/mapping/live-preview'
import { isUnique, rowsOf } from '../../../src/renderer/mapping/rows'
import { column, planOver, table, taskOf } from '../plan/schemas'

const people = table('db.people', ['id', column('note', 'text')])
const cards = table('db.cards', ['id', 'person', column('note', 'text')])
const MASK = { note: { value: '{{ mask(note) }}' } }

/** The visualiser's editing, with the engine's plan of whatever the task is by then. */
function visualiser(start: Task, schemas: TableSchema[], named: Record<string, string> = {}, more?: Partial<Preview>) {
  const task = shallowRef(start)
  const members = schemas.map((schema, rule) => ({ rule, source: 'main', schema, shards: 1, related: { cards } }))
  const index = { name: 'i', parts: [], view: start.views ? ['id'] : undefined }
  const fields = Object.entries(named).map(([key, path]) => [key, { path, named: false } as RowField] as const)
  const live = { preview: ref({ members, index, ...more }), fields: computed(() => new Map(fields)) }
  const editing = useEditing(task, live as unknown as LivePreview, ref(false))
  const rows = () => rowsOf(editing.blocks.value)
  const row = (key: string) => rows().find((one) => one.key === key)!
  return {
    ...editing,
    task,
    rows,
    row,
    tick: (key: string, on: boolean) => editing.copy(row(key).block, [row(key).entry], on),
    save: () => (task.value = checkTask(JSON.parse(JSON.stringify(task.value)))),
    async planned() {
      const { indices, problems } = await planOver([people, cards], task.value)
      expect(problems).toEqual([])
      return indices[0]!.spec.fields
        .flatMap((field) => field.children ?? field)
        .filter(({ inputs }) => inputs[0]?.column === 'note')
        .map(({ name, inputs, options }) => `${name} = ${options.value ?? inputs[0]!.table}`)
    },
  }
}

describe('a masked column that is unticked and ticked again', () => {
  const embed = { as: 'c', from: 'cards', match: { person: 'id' }, fields: MASK }

  it.each<[string, Rule]>([
    ['0:note', { fields: MASK }],
    ['0:note', { fields: MASK, include: ['id', 'note'] }],
    ['0:NOTE', { fields: { NOTE: MASK.note }, exclude: ['note'] }],
    ['0.0:note', { exclude: ['note'], embed: [embed] }],
  ])('is gone, and then masked, across a save: %s of %j', async (key, rule) => {
    const screen = visualiser(taskOf([{ from: 'db.people', ...rule }]), [people])
    screen.tick(key, false)
    screen.save()
    expect([screen.row(key).included, await screen.planned()]).toEqual([false, []])
    screen.tick(key, true)
    expect(await screen.planned()).toEqual([expect.stringContaining('mask(note)')])
    expect(JSON.stringify(screen.task.value)).not.toContain('omit')
  })
})

it('draws a column as replaced by the computed field or the join that has its name', async () => {
  const fields = { added: { name: 'note', value: '{{ hash(note) }}' } }
  const embed = [{ as: 'id', from: 'cards', match: { person: 'id' }, include: ['id'] }]
  const screen = visualiser(taskOf([{ from: 'db.people', fields, embed }]), [people])
  expect(screen.row('0:note')).toMatchObject({ included: false, replacedBy: 'a computed field' })
  expect(screen.row('0:id')).toMatchObject({ included: false, replacedBy: 'a join' })
  expect(await screen.planned()).toEqual(['note = {{ hash(note) }}'])
})

it("refuses to give a column another field's name", () => {
  const screen = visualiser(taskOf([{ from: 'db.people' }]), [people])
  for (const name of ['i', 'id']) screen.rename(screen.row('0:note'), name)
  expect([screen.task.value.tables, screen.refusal.value]).toEqual([
    [{ from: 'db.people' }],
    expect.stringContaining('Another field is named id'),
  ])
  screen.rename(screen.row('0:note'), 'idea')
  expect([screen.row('0:note').path, screen.refusal.value]).toEqual(['idea', undefined])
})

describe("a data view's fields keep their names", () => {
  const view = (first: Rule = {}) =>
    taskOf(
      [
        { from: 'db.people', to: 'i', ...first },
        { from: 'db.cards', to: 'i' },
      ],
      { views: 'i[id]' },
    )

  it("when another table's column is unticked or renamed", async () => {
    const [unticked, renamed] = [0, 1].map(() => visualiser(view(), [people, cards], { '1:note': 'cards_note' }))
    unticked!.tick('0:note', false)
    renamed!.rename(renamed!.row('0:note'), 'memo')
    expect(await unticked!.planned()).toEqual(['cards_note = db.cards'])
    expect(await renamed!.planned()).toEqual(['memo = db.people', 'cards_note = db.cards'])
  })

  it("when another table's column is ticked", async () => {
    const screen = visualiser(view({ exclude: ['note'] }), [people, cards])
    screen.tick('0:note', true)
    expect(await screen.planned()).toEqual(['people_note = db.people', 'note = db.cards'])
  })
})

it('lists the fields that code makes, so that they can be given a type', () => {
  const sample = { key: '1', rows: [], log: [], documents: [{ id: '1', body: '{"id":1,"note":"","rating":4}' }] }
  const rule = { from: 'db.people', code: '(row) => row', fields: { rare: { type: 'ip' } } }
  const made = visualiser(taskOf([rule]), [people], {}, { sample }).rows()
  expect(made.filter(({ kind }) => kind === 'made').map(({ path }) => path)).toEqual(['rating', 'rare'])
})

it('knows which columns of a join match one row', () => {
  const schema = { ...cards, indexes: [{ columns: ['person', 'note'], unique: true }] }
  const matches = [['ID'], ['person'], ['note', 'person']]
  expect(matches.map((columns) => isUnique(schema, columns))).toEqual([true, false, true])
})
