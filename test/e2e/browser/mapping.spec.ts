import { expect, loadRentals } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, health, test } from './shop'
import { addName, expectDraft, field, goTo, input, openDraft, openField, previewed } from './wizard-steps'

test('a film is shaped by clicks, and the index holds what the preview showed', async ({ page, ui, shop }) => {
  test.skip(!'The the rental shop files are absent.')
  const rentals = await loadRentals(shop.mysql)
  try {
    const to = `${shop.database}_films`
    await openDraft(ui, { ...shop.task, tables: [{ from: `${rentals}.film`, to }] }, 'mapping')
    await expect(previewed(page)).toContainText('title: "AMBER HARBOUR"')

    await input(page, 'Field name of title').fill('name')
    await input(page, 'Copy last_update').uncheck()
    await expect(previewed(page)).toContainText('name: "AMBER HARBOUR"')
    await expect(previewed(page)).not.toContainText('last_update')

    await openField(page, 'description')
    await input(page, 'Analyzer').fill('english')
    await expect(page.getByRole('list', { name: 'Tokens' })).toContainText('drift')
    await checkScreen(page, 'mapping-field')
    await openField(page, 'name')
    await chooseFromMenu(page, 'Transform', 'Lower case')
    await expect(previewed(page)).toContainText('name: "amber harbour"')

    await button(page, 'Add field').click()
    await input(page, 'Value').fill("{{ concat(titel, ' ', rating) }}")
    await expect(page.getByText(/Position 11: .*titel/)).toBeVisible()
    await checkScreen(page, 'mapping-bad-expression')
    await input(page, 'Value').fill("{{ concat(title, ' ', rating) }}")
    await expect(previewed(page)).toContainText('new_field: "AMBER HARBOUR PG"')
    await expect(page.locator('[data-link=merge]')).toHaveCount(2)

    await button(page, 'Join').click()
    await button(page, /^language /).click()
    await button(page, /^actors /).click()
    await expect(previewed(page)).toContainText('first_name: "AMBER"')
    await checkScreen(page, 'mapping-joins')
    await button(page, 'Close the panel').click()
    await input(page, 'Find a column').fill('first_name')
    await openField(page, 'actors')
    await addName(page, 'Ordered by', 'last_name desc')
    await expect(previewed(page)).toContainText(/actors: \[\{actor_id: 2first_name: "BLUE"/)
    await checkScreen(page, 'mapping-embed')

    await button(page, 'Filter').click()
    await input(page, 'Row filter').fill("length > 60 AND ratng = 'G'")
    await expect(page.getByText(/Position 17: .*ratng/)).toBeVisible()
    await input(page, 'Row filter').fill("length > 60 AND rating = 'G'")
    await expect(previewed(page)).toContainText('_id 4')

    await goTo(page, 'Review')
    await button(page, 'Start task').click()
    await expect(health(page)).toHaveText('Following')
    expect(await shop.search.document(to, 4)).toMatchObject({
      name: 'grey island',
      new_field: 'GREY ISLAND G',
      language: { name: 'English' },
    })
    expect(await shop.search.document(to, 1)).toBeUndefined()
  } finally {
    await shop.mysql.dropDatabase(rentals)
  }
})

test(
  'one table of a pattern gets code, an id and an analyzer of its own, and undo takes it back',
  { tag: '@slow' },
  async ({ page, ui, shop }) => {
    await openDraft(ui, shop.task, 'mapping')
    await expect(previewed(page)).toContainText('_id 1')

    await input(page, 'Copy id').focus()
    for (const key of ['ArrowDown', 'ArrowDown', 'Space']) await page.keyboard.press(key)
    await expect(field(page, 'city')).toContainText('left out')
    await button(page, 'Undo the last change').click()
    await expectDraft(ui, { tables: shop.task.tables })

    await openField(page, '_id')
    await page.getByRole('radio', { name: 'An expression' }).click()
    await input(page, 'Id expression').fill("{{ concat('c', id) }}")
    await expect(previewed(page)).toContainText('_id c1')

    const code = "(row) => { console.log('saw', row.id); if (row.id === 2) throw new Error('not two'); return row }"
    await button(page, 'Code').click()
    await page.getByRole('textbox', { name: 'Custom code' }).fill(code)
    await expect(page.getByRole('log')).toHaveText('saw 1')
    await button(page, 'Try the next row').click()
    await expect(page.getByRole('log')).toContainText(/^saw 2.*not two/)
    await checkScreen(page, 'mapping-code')

    await button(page, 'Settings').click()
    await input(page, 'Shards').fill('2')
    await button(page, /^Custom analyzers/).click()
    await input(page, 'Analyzer name').fill('folded')
    await button(page, 'Define').click()
    await checkScreen(page, 'mapping-settings')
    await openField(page, 'city')
    await input(page, 'Analyzer').fill('folded')
    await input(page, 'Try the folded analyzer on').fill('Zürich')
    await expect(page.getByRole('list', { name: 'Tokens' })).toHaveText('zurich')

    const folded = { type: 'custom', tokenizer: 'standard', filter: ['lowercase', 'asciifolding'] }
    const own = {
      from: `${shop.database}.customers`,
      id: "{{ concat('c', id) }}",
      code,
      settings: { shards: 2, analysis: { analyzer: { folded } } },
      fields: { city: { analyzer: 'folded' } },
    }
    await expectDraft(ui, { tables: [...shop.task.tables, own] })
  },
)

test('two tables with one index become a data view', async ({ page, ui, shop }) => {
  const { database, task } = shop
  await shop.sql("CREATE TABLE notes (id INT PRIMARY KEY, note TEXT); INSERT INTO notes VALUES (1, 'Pays late')")
  const tables = ['customers', 'notes'].map((name) => ({ from: `${database}.${name}`, to: `${database}_people` }))
  await openDraft(ui, { ...task, tables }, 'mapping')
  await expect(previewed(page)).toContainText('_id 1-customers')

  await button(page, 'Settings').click()
  await addName(page, "Merge the tables' rows into one document by", 'id')
  await expect(previewed(page)).toContainText(/Customer 1.*Pays late/)
  await button(page, 'Close the panel').click()
  await checkScreen(page, 'mapping-view')

  await addName(page, 'Index name', `${database}_all`)
  await expectDraft(ui, {
    views: `${database}_all[id]`,
    tables: tables.map((rule) => ({ ...rule, to: `${database}_all` })),
  })
})
