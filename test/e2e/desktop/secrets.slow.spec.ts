import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator } from '@playwright/test'
import { runProgram } from '../../../src/engine/demo/local/programs'
import { startSshd } from '../../integration/net/sshd'
import type { Desktop } from '../../rig/desktop'
import { systemPrograms } from '../../rig/system'
import { CHECKOUT } from '../../rig/workspace'
import { button, chooseFromMenu, dialog, headline, health } from '../browser/shop'
import { expect, needs, orSkip, uniqueName } from '../fixtures'
import { test } from './fixtures'
import { pasteUrl, readerOf, smallTask, startDatabase, testAndSave } from './steps'

/** Answers the native dialog with a path in the profile, where the search for secrets will come across the file. */
async function saved({ app, session }: Desktop, name: string, click: () => Promise<void>): Promise<string> {
  const filePath = join(session.home, name)
  await app.evaluate(
    ({ dialog }, filePath) => void (dialog.showSaveDialog = async () => ({ canceled: false, filePath })),
    filePath,
  )
  await click()
  await expect(() => expect(readFileSync(filePath, 'utf8')).not.toBe('')).toPass()
  return filePath
}

async function choose({ app }: Desktop, field: Locator, path: string): Promise<void> {
  await app.evaluate(
    ({ dialog }, path) => void (dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] })),
    path,
  )
  await field.getByRole('button').click()
}

/** Every string that the page still holds, in a store, a closure or the document. */
async function heapOf({ page }: Desktop): Promise<string> {
  const client = await page.context().newCDPSession(page)
  let heap = ''
  client.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => (heap += chunk))
  await client.send('HeapProfiler.takeHeapSnapshot')
  return heap
}

function filesHolding(folder: string, texts: string[]): string[] {
  const forms = texts.flatMap((text) => [Buffer.from(text), Buffer.from(text, 'utf16le')])
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => forms.some((form) => readFileSync(file).includes(form)))
}

function keychainOf({ session }: Desktop): Promise<string> {
  const list = "require('keytar').findCredentials('Millrace').then((all) => console.log(JSON.stringify(all)))"
  return runProgram(process.execPath, ['-e', list], { cwd: CHECKOUT, env: session.env })
}

test('a task over SSH and TLS is shared with a fresh profile, and its secrets are only in the keychain', async ({
  openApp,
  servers,
}) => {
  test.slow()
  const [search, mine, { name }] = await Promise.all([
    needs('es9-secure'),
    openApp(),
    smallTask(servers),
    orSkip(systemPrograms('sshd')),
  ])
  const sshd = await startSshd([servers.mysql.port])
  const key = await search.request<{ id: string; encoded: string; api_key: string }>('POST', '_security/api_key', {
    name,
  })
  servers.afterwards(sshd.stop)
  servers.afterwards(() =>
    Promise.all([search.dropIndices(name), search.request('DELETE', '_security/api_key', { ids: [key.id] })]),
  )
  const password = uniqueName('planted')
  const secrets = [password, key.encoded, key.api_key, 'open sesame']
  const { page } = mine

  await mine.menu('new-task')
  const source = await pasteUrl(page, 'source', await readerOf(servers, name, password))
  await button(source, /^SSH/).click()
  await source.getByRole('checkbox', { name: /SSH server/ }).click()
  await source.getByLabel('SSH host').fill(sshd.spec.host)
  await source.getByLabel('SSH port').fill(String(sshd.spec.port))
  await source.getByLabel('SSH user').fill(sshd.spec.user)
  await source.getByLabel('Log in with').selectOption({ label: 'Private key' })
  await source.getByLabel('Key file').first().fill(sshd.lockedKeyFile)
  await source.getByLabel('Passphrase').fill('open sesame')
  await button(source, 'Test').click()
  await expect(source).toContainText(sshd.spec.hostKey!)
  await button(source, /trust this host key/).click()
  await expect(source.getByRole('status')).toContainText('Connected')
  await testAndSave(source)

  const target = await pasteUrl(page, 'target', search.url)
  await target.getByRole('radio', { name: 'API key' }).check()
  await target.getByLabel('Encoded API key').fill(key.encoded)
  await button(target, 'Test').click()
  await expect(target.getByRole('status')).toContainText('Failed at TLS')
  await button(target, /^TLS/).click()
  await choose(mine, target.locator('label', { hasText: 'CA file' }), search.ca!)
  await testAndSave(target)

  await startDatabase(page, name)
  await expect(health(page)).toHaveText('Following')
  await button(page, 'Compare counts').click()
  await expect(headline(page)).toHaveText('The counts agree')
  expect(await search.count(`${name}_customers`)).toBe(1500)

  await saved(mine, 'report.html', () => chooseFromMenu(page, 'Report', 'HTML'))
  await saved(mine, 'diagnostics.json', () => mine.menu('diagnostics'))
  await chooseFromMenu(page, `Actions for ${name}`, 'Export')
  const exported = await saved(mine, 'task.yaml', () => button(dialog(page), 'Save file').click())
  const state = await page.evaluate(() => {
    const stores = Reflect.get(document.querySelector('#app')!, '__vue_app__').config.globalProperties.$pinia.state
      .value
    return JSON.stringify([stores, localStorage, sessionStorage, history.state, document.body.outerHTML])
  })
  expect([name, ...secrets].filter((text) => state.includes(text))).toEqual([name])
  await mine.quit()

  // Nothing was typed into this page, so a secret in its heap could only have come from the engine.
  const later = await openApp(mine.session)
  await expect(health(later.page)).toHaveText('Following')
  await later.menu('connections')
  await button(later.page.getByRole('region', { name: 'Sources' }), 'Test').click()
  await expect(later.page.getByRole('region', { name: 'Sources' })).toContainText('Connected')
  const heap = await heapOf(later)
  expect([name, ...secrets].filter((text) => heap.includes(text))).toEqual([name])
  await later.quit()
  expect(await keychainOf(mine)).toContain(password)
  expect(filesHolding(mine.session.home, [name])).toContain(exported)
  expect(filesHolding(mine.session.home, secrets)).toEqual([])
  expect(secrets.filter((text) => (mine.output() + later.output()).includes(text))).toEqual([])

  const theirs = await openApp()
  await theirs.menu('import')
  await theirs.page.locator('[type=file]').setInputFiles(exported)
  const card = theirs.page.getByRole('region', { name: `Task ${name}` })
  await card.getByLabel('SSH key file').first().fill(sshd.lockedKeyFile)
  await theirs.page.getByLabel(/^Password for/).fill(password)
  await theirs.page.getByLabel(/^SSH passphrase for/).fill('open sesame')
  await theirs.page.getByLabel(/^API key for/).fill(key.encoded)
  await button(theirs.page, 'Import 1 task').click()
  await button(theirs.page, 'Start').click()
  // An import is a task of its own, so it asks before it writes to the original's index.
  await dialog(theirs.page).getByRole('radio', { name: 'Keep' }).click()
  await button(dialog(theirs.page), 'Keep').click()
  await expect(health(theirs.page)).toHaveText('Following')
  await servers.mysql.query(`UPDATE ${name}.customers SET city = 'Theirs' WHERE id = 1`)
  await expect.poll(() => search.document(`${name}_customers`, 1)).toMatchObject({ city: 'Theirs' })
})
