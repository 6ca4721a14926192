import { HttpProxy } from '../../faults/http-proxy'
import { button, health } from '../browser/shop'
import { expect } from '../fixtures'
import { test } from './fixtures'
import { expectRentals, pasteUrl, readerOf, rentals, startDatabase, testAndSave } from './steps'

test.skip(!'The the rental shop files are absent.')

test('a database goes from first run to agreeing counts in 12 clicks, through a kill of the engine', async ({
  openApp,
  servers,
}) => {
  test.slow()
  const { mysql, search } = servers
  const [{ page, enginePid }, database] = await Promise.all([openApp(), rentals(servers)])
  const proxy = await HttpProxy.start(search.url)
  servers.afterwards(() => proxy.close())
  // Past 6,000 of the 19,822 rows no bulk is answered, so the kill is sure to fall in mid-load.
  let sent = 0
  const halfDone = new Promise<void>((resolve) => {
    proxy.onBulk = ({ items }) => ((sent += items.length) < 6000 ? undefined : new Promise(() => resolve()))
  })
  const clicks = await page.evaluateHandle(() => {
    const clicks = { count: 0 }
    addEventListener(
      'pointerdown',
      ({ target }) => (target as Element).closest('form[aria-label^=New]') ?? clicks.count++,
      true,
    )
    return clicks
  })

  await page
    .getByRole('main')
    .getByRole('link', { name: /New task/ })
    .click()
  await testAndSave(await pasteUrl(page, 'source', await readerOf(servers, database, 'p@ss/w:rd 100%')))
  await testAndSave(await pasteUrl(page, 'target', proxy.url))
  await startDatabase(page, database)

  await halfDone
  await expect(health(page)).toHaveText(/Loading/)
  const killed = (await enginePid())!
  process.kill(killed, 'SIGKILL')
  proxy.onBulk = () => undefined
  await expectRentals(page, search, database)
  expect(await enginePid()).not.toBe(killed)
  expect((await clicks.jsonValue()).count).toBeLessThanOrEqual(12)

  await mysql.query(`USE ${database};
    INSERT INTO actor (actor_id, first_name, last_name) VALUES (900, 'ZOË', 'WEIR');
    UPDATE film SET rental_rate = 7.25 WHERE film_id = 1;
    DELETE FROM payment WHERE payment_id = 1`)
  await expect
    .poll(() =>
      Promise.all([
        search.document(`${database}_actor`, 900),
        search.document(`${database}_film`, 1),
        search.document(`${database}_payment`, 1),
      ]),
    )
    .toEqual([
      expect.objectContaining({ first_name: 'ZOË' }),
      expect.objectContaining({ rental_rate: 7.25 }),
      undefined,
    ])

  // A frozen engine leaves the call in flight.
  const frozen = (await enginePid())!
  process.kill(frozen, 'SIGSTOP')
  await button(page, 'Pause')
    .click()
    .finally(() => process.kill(frozen, 'SIGKILL'))
  await expect(page.getByText('The engine is not answering. Millrace reconnects').first()).toBeVisible()
  await expect(health(page)).toHaveText('Following')
})
