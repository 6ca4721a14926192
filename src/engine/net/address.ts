import { isIPv6 } from 'node:net'
import { MillraceError } from '../errors'

export interface Address {
  /** A name or an IP address, without brackets. */
  host: string
  port: number
}

export function formatAddress({ host, port }: Address): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`
}

/** Messages never repeat the text, which may hold a password. */
export function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new MillraceError('bad-task', 'The address is not an http:// or https:// URL.', {
      remedy: 'Write it in full, such as https://search.example:9200.',
    })
  }
  if (url.username || url.password) {
    throw new MillraceError('bad-task', `The URL of ${url.host} holds a user name or password.`, {
      remedy: 'Move them to `user` and `password`, so that the password stays out of logs and exports.',
    })
  }
  return url
}

export function addressOf(url: Pick<URL, 'protocol' | 'hostname' | 'port'>): Address {
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80),
  }
}

const CLOUDS: Record<string, string[]> = {
  AWS: ['amazonaws.com', 'amazonaws.com.cn', 'on.aws'],
  'Alibaba Cloud': ['aliyuncs.com'],
  Azure: ['azure.com', 'chinacloudapi.cn'],
  'Baidu AI Cloud': ['baidubce.com'],
  'Elastic Cloud': ['elastic-cloud.com', 'elastic.cloud', 'es.io', 'found.io'],
  'Google Cloud': ['sql.goog', 'googleusercontent.com'],
  'Huawei Cloud': ['myhuaweicloud.com'],
  'Tencent Cloud': ['tencentcdb.com', 'tencentelasticsearch.com', 'myqcloud.com'],
  'TiDB Cloud': ['tidbcloud.com'],
  Aiven: ['aivencloud.com'],
  DigitalOcean: ['ondigitalocean.com'],
}

/** The provider whose domain the host name lies in. */
export function cloudOf(host: string): string | undefined {
  const name = `.${host.toLowerCase().replace(/\.$/, '')}`
  return Object.entries(CLOUDS).find(([, domains]) => domains.some((domain) => name.endsWith(`.${domain}`)))?.[0]
}
