import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, connect } from 'node:net'
import { join } from 'node:path'
import ssh2 from 'ssh2'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import type { Hop } from '../../../src/engine/errors/finding'
import type { SshSpec } from '../../../src/engine/model/task'
import { connector as mysql } from '../../../src/engine/sources/mysql'
import { connector } from '../../../src/engine/targets/elasticsearch'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith, freePort, tempDir } from '../../rig'
import { contents, indexSpec, put, workbench } from '../elasticsearch/fixtures'
import { hasSshd, type Sshd, startSshd } from './sshd'

describe.skipIf(!hasSshd)('SSH (needs sshd)', () => {
  describeWith('a tunnel', ['es9-secure', 'mariadb'], (search, sql) => {
    const bench = workbench(search)
    const searchPort = Number(new URL(search.url).port)
    let sshd: Sshd
    let closedPort: number
    beforeAll(async () => {
      closedPort = await freePort()
      sshd = await startSshd([searchPort, sql.port, closedPort])
    })
    afterAll(() => sshd.stop())

    async function failedHop(ssh: Partial<SshSpec>, url = search.url): Promise<Hop | undefined> {
      const { hops } = await connector.test({ ...search.spec, url, ssh: { ...sshd.spec, ...ssh } })
      return hops.find(({ level }) => level === 'error')
    }

    it('asks to confirm the host key, and refuses one that has changed', async () => {
      const hop = { id: 'tunnel', fingerprint: sshd.spec.hostKey }
      expect(await failedHop({ hostKey: undefined })).toMatchObject({
        ...hop,
        found: expect.stringContaining('not confirmed'),
      })
      expect(await failedHop({ hostKey: 'SHA256:other' })).toMatchObject({
        ...hop,
        found: expect.stringContaining('has changed'),
      })
      expect(await failedHop({})).toBeUndefined()
    })

    it('logs in with a key that has a passphrase, and names a wrong key', async () => {
      expect(await failedHop({ keyFile: sshd.lockedKeyFile, password: 'open sesame' })).toBeUndefined()
      expect((await failedHop({ keyFile: sshd.lockedKeyFile, password: 'no' }))?.remedy).toContain('passphrase')
      expect((await failedHop({ keyFile: `${sshd.spec.keyFile}.pub` }))?.found).toContain('public key')
      expect(await failedHop({ keyFile: sshd.strangeKeyFile })).toMatchObject({
        id: 'tunnel',
        found: expect.stringContaining('refused the key'),
      })
    })

    it('logs in through an agent', async () => {
      const socket = join(tempDir(), 'agent')
      const agent = spawn('ssh-agent', ['-D', '-a', socket])
      onTestFinished(() => void (agent.kill(), vi.unstubAllEnvs()))
      await once(agent.stdout, 'data')
      vi.stubEnv('SSH_AUTH_SOCK', socket)
      expect((await failedHop({ auth: 'agent' }))?.found).toContain("agent's keys")
      execFileSync('ssh-add', ['-q', sshd.spec.keyFile])
      expect(await failedHop({ auth: 'agent' })).toBeUndefined()
    })

    // OpenSSH would need an account of the machine's with a known password.
    it('logs in with a password, once the host key is confirmed', async () => {
      const passwords: string[] = []
      const server = new ssh2.Server(
        { hostKeys: [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private] },
        (client) => {
          client.on('error', () => {})
          client.on('authentication', (login) => {
            if (login.method === 'password') passwords.push(login.password)
            if (login.method === 'password' && login.password === '100%ß') login.accept()
            else login.reject(['password'])
          })
          client.on('tcpip', (accept) => {
            const channel = accept()
            channel.pipe(connect(searchPort, '127.0.0.1').on('error', () => {})).pipe(channel)
          })
        },
      )
      await once(server.listen(0, '127.0.0.1'), 'listening')
      onTestFinished(() => void server.close())
      const ssh = { auth: 'password', port: (server.address() as AddressInfo).port, password: '100%ß' } as const
      const hostKey = (await failedHop(ssh))?.fingerprint
      expect(passwords).toEqual([])
      expect(await failedHop({ ...ssh, hostKey })).toBeUndefined()
      expect((await failedHop({ ...ssh, hostKey, password: 'no' }))?.found).toContain('refused the password')
    })

    it('tells a closed SSH port from a closed or forbidden port behind it', async () => {
      expect(await failedHop({ port: closedPort })).toMatchObject({ id: 'tunnel' })
      expect(await failedHop({}, `https://127.0.0.1:${closedPort}`)).toMatchObject({
        id: 'port',
        found: expect.stringContaining('cannot reach'),
      })
      expect(await failedHop({}, `https://127.0.0.1:${sshd.spec.port}`)).toMatchObject({
        id: 'port',
        found: expect.stringContaining('does not allow'),
      })
    })

    it('carries megabytes over TLS, and comes back after it is cut', async () => {
      const proxy = await TcpProxy.start(sshd.spec)
      onTestFinished(() => proxy.close())
      const target = bench.open({ ssh: { ...sshd.spec, port: proxy.port } })
      const index = await target.prepare(indexSpec(bench.name()))
      const bodies = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [n, `{"s":"${'é'.repeat(50_000)}"}`]))
      expect(await put(target, index, bodies)).toEqual([])
      proxy.cut()
      await expect.poll(() => index.refresh().catch(({ code }) => code)).toBeUndefined()
      expect(await contents(index)).toEqual(bodies)
    })

    it('carries MySQL', async () => {
      expect(await mysql.test({ ...sql.spec, ssh: sshd.spec })).toMatchObject({
        ok: true,
        server: { product: 'MariaDB' },
      })
    })
  })
})
