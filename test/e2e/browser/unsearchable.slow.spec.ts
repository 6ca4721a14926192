import { expect } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, test } from './shop'

test('a verification that agrees still shows the values that a search can miss', async ({ page, shop }) => {
  await shop.sql(`ALTER TABLE customers ADD more JSON; UPDATE customers SET more = IF(id > 2, '{"a": 1}', '7')`)
  await shop.follow()
  await button(page, 'Compare counts').click()
  const result = page.getByRole('region', { name: 'Result' })
  await expect(result).toContainText('A search can miss 2 stored values.')
  await expect(result.getByRole('row', { name: /^more/ }).last()).toContainText(/another shape.*2$/)
  await checkScreen(page, 'verification-unsearchable')
})
