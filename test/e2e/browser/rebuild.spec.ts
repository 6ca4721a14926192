import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, dialog, test } from './shop'
import { goTo, input } from './wizard-steps'

test('a column that is unticked during a rebuild leaves both indices, and Abandon leaves it unticked', async ({
  page,
  ui,
  shop,
}) => {
  const { database, search } = shop
  const index = `${database}_customers`
  const cities = async (): Promise<number> => {
    const query = { exists: { field: 'city' } }
    return (await search.request<{ count: number }>('POST', `${index}-*/_count`, { query })).count
  }
  await shop.follow()
  await ui.engine.startRebuild(database, index)
  await expect.poll(cities).toBe(400)

  await ui.goto(`/tasks/${database}/edit`)
  await goTo(page, 'Mapping')
  await input(page, 'Copy city').uncheck()
  await goTo(page, 'Review')
  await button(page, 'Save changes').click()
  await expect.poll(cities).toBe(0)

  await button(page, 'Abandon').click()
  await checkScreen(page, 'rebuild-abandon')
  await button(dialog(page), `Delete ${index}-000002`).click()
  await expect(page.getByRole('region', { name: /^Rebuild/ })).toBeHidden()
  await ui.goto(`/tasks/${database}/edit`)
  await goTo(page, 'Mapping')
  await expect(input(page, 'Copy city')).not.toBeChecked()
  expect(await search.document(index, '1')).not.toHaveProperty('city')
})
