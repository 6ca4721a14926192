/** Steps through the wizard and the mapping visualiser. */
import type { Locator, Page } from '@playwright/test'
import type { DraftTask, Task, WizardStep } from '../../../src/engine/api'
import { expect, type Ui } from '../fixtures'
import { button } from './shop'

export const treeItem = (page: Page, name: string): Locator =>
  page.getByRole('treeitem').filter({ has: page.locator('.name').getByTitle(name, { exact: true }) })
export const tick = (page: Page, name: string): Promise<void> =>
  treeItem(page, name).locator('[data-part=check]').click()
export const goTo = (page: Page, step: string): Promise<void> =>
  button(page.getByRole('navigation', { name: 'Steps' }), step).click()
export const field = (page: Page, path: string): Locator => page.locator(`[data-field="${path}"]`)
export const openField = (page: Page, path: string): Promise<void> => button(page, `Options of ${path}`).click()
export const previewed = (page: Page): Locator => page.getByRole('group', { name: 'Document', exact: true })
/** A label's text ends with the placeholder of the input inside it, so only its start is compared. */
export const input = (scope: Page | Locator, label: string): Locator =>
  scope.getByLabel(new RegExp(`^${label}(?! name|s)`))

export async function chooseType(page: Page, column: string, type: string): Promise<void> {
  await input(page, `Type of ${column}`).focus()
  await input(page, `Type of ${column}`).selectOption(type)
}

export async function addName(scope: Page | Locator, label: string, name: string): Promise<void> {
  await input(scope, label).fill(name)
  await input(scope, label).press('Enter')
}

/** Fills in and saves both forms of the first step. */
export async function pasteConnections(page: Page, source: string, target: string): Promise<void> {
  for (const [role, url] of Object.entries({ source, target })) {
    const form = page.getByRole('form', { name: `New ${role}` })
    await form.getByLabel('Paste a URL').fill(url)
    await page.keyboard.press('Enter')
    await button(form, 'Save').click()
    await expect(form).toBeHidden()
  }
}

/** Opens the wizard on a draft, as if the earlier steps had been clicked through. */
export async function openDraft(ui: Ui, task: DraftTask, step: WizardStep): Promise<void> {
  for (const spec of Object.values(task.sources)) await ui.engine.saveSecrets({ role: 'source', spec }, {})
  if (task.target) await ui.engine.saveSecrets({ role: 'target', spec: task.target }, {})
  await ui.engine.saveDraft({ id: 'test', task, step })
  await ui.goto('/tasks/new?draft=test')
}

export async function expectDraft(ui: Ui, expected: Partial<Task>): Promise<void> {
  const pick = (task?: DraftTask): object =>
    Object.fromEntries(Object.keys(expected).map((key) => [key, task?.[key as keyof Task]]))
  await expect.poll(async () => pick((await ui.engine.listDrafts())[0]?.task)).toEqual(expected)
}
