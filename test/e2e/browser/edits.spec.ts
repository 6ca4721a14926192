/** An edit is tried before it is saved. */
import { MASK_EMAIL, peopleTable } from '../../integration/people-table'
import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { editMapping, impact, peopleWith, saveChanges } from './edit-steps'
import { button, health, test } from './shop'
import { goTo, input } from './wizard-steps'

test('the review warns of the rows that new code fails on, and stops an edit that breaks it', async ({
  page,
  shop,
}) => {
  await shop.sql(peopleTable())
  await shop.follow(peopleWith(shop))
  await editMapping(page, shop)
  await button(page, 'Code').click()
  const code = MASK_EMAIL.replace('return row', 'return row.ssn ? row : null')
  await page.getByRole('textbox', { name: 'Custom code' }).fill(code)
  await goTo(page, 'Review')
  await expect(page.getByText('The rule fails on 45 of 100 rows (45%).')).toBeVisible()
  await expect(impact(page)).toContainText(/Counted on every row\.\s*Documents changed55Added0Deleted0Rows rejected45/)
  await checkScreen(page, 'review-edit')
  await saveChanges(page)
  await expect(page.getByRole('link', { name: 'Rejects 45' })).toBeVisible()
  await expect(health(page)).toHaveText('Needs attention')

  await editMapping(page, shop)
  await input(page, 'Copy ssn').uncheck()
  await goTo(page, 'Review')
  await expect(page.getByRole('alert')).toContainText(/This edit cannot be saved.*The code reads the field ssn/)
  await expect(button(page, 'Save changes')).toBeDisabled()
  await checkScreen(page, 'review-edit-stopped')
  expect(await shop.search.count(`${shop.database}_people`)).toBe(100)
})
