/** Edits a task over the table `people` in the wizard. */
import type { Locator, Page } from '@playwright/test'
import type { Rule, Task } from '../../../src/engine/api'
import { expect } from '../fixtures'
import { button, chooseFromMenu, type Shop } from './shop'
import { goTo, previewed } from './wizard-steps'

export const peopleWith = ({ database }: Shop, rule: Partial<Rule> = {}): Pick<Task, 'tables'> => ({
  tables: [{ from: `${database}.people`, ...rule }],
})
export const impact = (page: Page): Locator => page.getByRole('region', { name: 'What this edit does' })

export async function editMapping(page: Page, { database }: Shop): Promise<void> {
  await chooseFromMenu(page, `Actions for ${database}`, 'Edit')
  await goTo(page, 'Mapping')
  await expect(previewed(page)).toBeVisible()
}

export async function saveChanges(page: Page): Promise<void> {
  await goTo(page, 'Review')
  await button(page, 'Save changes').click()
}

/** Every document of the index, as text. */
export async function stored({ search, database }: Shop): Promise<string> {
  await search.request('POST', `${database}_people/_refresh`)
  return JSON.stringify(await search.request('GET', `${database}_people/_search?size=1000`))
}
