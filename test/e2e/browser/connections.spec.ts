import { expect, freePort, needs, test, uniqueName } from '../fixtures'
import { checkScreen } from '../screen-check'
import { button, chooseFromMenu, dialog } from './shop'

const PASSWORD = 'p@ss/w:rd#?100%'

test('a pasted URL is tested hop by hop and saved, and its password stays out of the page', async ({ page, ui }) => {
  const mysql = await needs('mariadb')
  const user = uniqueName('ui')
  const accounts = ['%', 'localhost'].map((host) => `'${user}'@'${host}'`)
  for (const account of accounts) {
    await mysql.query(
      `CREATE USER ${account} IDENTIFIED BY ?; GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${account}`,
      [PASSWORD],
    )
  }
  try {
    await ui.goto('/connections')
    await expect(page.getByText('No sources yet')).toBeVisible()
    await checkScreen(page, 'connections-empty')
    await button(page, 'New source').click()
    const form = dialog(page)
    await expect(form).toContainText('No keychain here')
    await button(form, 'Save').click()
    await expect(form).toContainText('Enter a host name or address.')

    await form.getByLabel('Paste a URL').fill(`mariadb://${user}:wrong@${mysql.host}:${mysql.port}/shop`)
    await page.keyboard.press('Enter')
    await button(form, 'Test').click()
    await expect(form).toContainText('Failed at the login')
    await checkScreen(page, 'connection-failed')

    await form.getByLabel('Paste a URL').fill(`mariadb://${user}:${PASSWORD}@${mysql.host}:${mysql.port}/shop`)
    await page.keyboard.press('Enter')
    await expect(form.getByLabel('Paste a URL')).toHaveValue('')
    await form.getByLabel('Name', { exact: true }).fill('Shop')
    await form.getByRole('checkbox', { name: /Production/ }).click()
    await button(form, 'Test').click()
    await expect(form.getByRole('status')).toContainText(/Connected\s*MariaDB/)
    await checkScreen(page, 'connection-tested')
    await button(form, 'Save').click()
    await expect(form).toBeHidden()

    const row = page.getByRole('region', { name: 'Sources' })
    await expect(row).toContainText('Production')
    await button(row, 'Test').click()
    await expect(row).toContainText('Connected')
    await checkScreen(page, 'connections')

    await chooseFromMenu(page, 'Actions for Shop', 'Edit')
    await expect(dialog(page).getByPlaceholder('Saved.')).toHaveValue('')
    const held = await page.evaluate(() => {
      const app = Reflect.get(document.querySelector('#app')!, '__vue_app__')
      return JSON.stringify([
        app.config.globalProperties.$pinia.state.value,
        localStorage,
        sessionStorage,
        document.body.outerHTML,
      ])
    })
    expect(held).toContain(user)
    expect(held).not.toContain(PASSWORD)
    await page.keyboard.press('Escape')

    await chooseFromMenu(page, 'Actions for Shop', 'Delete')
    await button(page.getByRole('dialog', { name: 'Delete Shop?' }), 'Delete').click()
    await expect(page.getByText('No sources yet')).toBeVisible()
  } finally {
    await mysql.query(`DROP USER ${accounts.join(', ')}`)
  }
})

test(
  'a target names the hop that failed, and takes TLS, SSH and several nodes',
  { tag: '@slow' },
  async ({ page, ui }) => {
    const search = await needs('opensearch')
    await ui.goto('/connections')
    await button(page, 'New target').click()
    const form = dialog(page)
    const url = form.getByLabel('URL', { exact: true })
    await url.fill(`http://127.0.0.1:${await freePort()}`)
    await button(form, 'Test').click()
    await expect(form).toContainText('Failed at the port')
    await url.fill(search.url)
    await expect(form).not.toContainText('Failed at the port')

    await url.fill('https://one.example:9200, https://two.example:9200')
    await form.getByRole('radio', { name: 'API key' }).check()
    await form.getByLabel('Encoded API key').fill('a-key')
    for (const section of [/^TLS/, /^SSH/, /^Advanced/]) await button(form, section).click()
    await form.getByLabel('CA file').fill('ca.pem')
    await form.getByRole('checkbox', { name: /SSH server/ }).click()
    await form.getByLabel('SSH host').fill('jump.example')
    await form.getByLabel('SSH user').fill('ops')
    await form.getByRole('checkbox', { name: /Compress/ }).click()
    await checkScreen(page, 'connection-options')
    await button(form, 'Save').click()
    await expect(form).toBeHidden()

    const [saved] = await ui.engine.listConnections()
    expect(saved?.known).toEqual(['apiKey'])
    expect(saved?.spec).toEqual({
      kind: 'elasticsearch',
      url: ['https://one.example:9200', 'https://two.example:9200'],
      compress: true,
      tls: { ca: 'ca.pem' },
      ssh: { host: 'jump.example', user: 'ops', auth: 'agent' },
    })
  },
)

test("a server's own certificate is refused until its fingerprint is pinned", async ({ page, ui }) => {
  const mysql = await needs('mysql8')
  await ui.engine.saveConnection({ id: '', name: 'Shop', role: 'source', spec: { ...mysql.spec, tls: {} } }, {})
  await ui.goto('/connections')
  await button(page, 'Test').click()
  await expect(page.getByText('Failed at TLS')).toBeVisible()
  await checkScreen(page, 'connection-untrusted')
  const fingerprint = await page.getByRole('group', { name: 'the fingerprint' }).textContent()
  await button(page, 'It matches: pin this certificate').click()
  await expect(page.getByText('Connected', { exact: true })).toBeVisible()
  expect((await ui.engine.listConnections())[0]?.spec.tls).toEqual({ fingerprint })
})

test('a source says that its certificate was not verified, and can do without TLS', async ({ page, ui }) => {
  const mysql = await needs('mysql8')
  await ui.engine.saveConnection({ id: '', name: 'Shop', role: 'source', spec: mysql.spec }, {})
  await ui.goto('/connections')
  await button(page, 'Actions for Shop').click()
  await page.getByRole('menuitem', { name: 'Edit' }).click()
  const form = page.getByRole('dialog')
  await button(form, 'Test').click()
  await expect(form.getByText('its certificate was not verified')).toBeVisible()
  await checkScreen(page, 'connection-unverified')
  await button(form, /^TLS When offered/).click()
  await form.getByLabel('Encrypt with TLS').selectOption({ label: 'Never' })
  await form.getByRole('checkbox', { name: 'Allow public key retrieval' }).click()
  await checkScreen(page, 'connection-without-tls')
  await button(form, 'Save').click()
  await expect
    .poll(async () => (await ui.engine.listConnections())[0]?.spec)
    .toMatchObject({ tls: false, allowPublicKeyRetrieval: true })
})
