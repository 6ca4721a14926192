import { arch, platform, release } from 'node:os'
import { version } from '../../../package.json'
import type { TaskStatus } from '../api'
import type { Task } from '../model/task'
import { endpointsOf } from '../task/secrets'
import type { ServiceParts } from './context'

/** Which features the task uses, without what it says in them. */
function outline(task: Task): object {
  const ends = endpointsOf(task).map(({ endpoint: { role, spec } }) => ({
    role,
    kind: spec.kind,
    keys: Object.keys(spec),
  }))
  const ruleKeys = [...new Set(task.tables.flatMap((rule) => Object.keys(rule)))]
  const { name, mode, limits, schedules } = task
  return { name, mode, ends, rules: task.tables.length, ruleKeys, limits, schedules }
}

/** A problem's text may quote a server, and a server may quote a row, so only its code is kept. */
function withoutTexts(status: TaskStatus): unknown {
  return JSON.parse(
    JSON.stringify(status, (key, value: unknown) =>
      key === 'message' || key === 'remedy' || key === 'step' ? undefined : value,
    ),
  )
}

/** An event's own words end at its first sentence, or at a colon. A server's words follow those. */
function headline(message: string, task: Task): string {
  const names = endpointsOf(task).flatMap(({ endpoint: { spec } }) => [
    ...('url' in spec
      ? [spec.url].flat().map((url) => (URL.canParse(url) ? new URL(url).hostname : url))
      : [spec.host]),
    ...[spec.user, spec.ssh?.host, spec.ssh?.user].flatMap((name) => name ?? []),
  ])
  const first = message
    .split(/[.:] /)[0]!
    .replace(/(^|\W)(["'`]).*\2/s, '$1…')
    .replace(/\b(running|run) on \S+/, '$1 on …')
  return names
    .sort((one, other) => other.length - one.length)
    .reduce((text, name) => text.replaceAll(name, '…'), first)
    .replace(/\b\d{1,3}(\.\d{1,3}){3}\b|(?<=\s)\/\S+/g, '…')
}

export function diagnostics({ repository, secrets, store, runs }: ServiceParts, keychain: boolean): string {
  const tasks = repository.list().map((task) => ({
    ...outline(task),
    wanted: repository.control(task.name).wanted,
    status: withoutTexts(runs.status(task.name)),
    rebuilds: repository.rebuilds(task.name).map(({ otherTask, ...rebuild }) => rebuild),
    timeline: store
      .task(task.name)
      .timeline.list()
      .map((event) => ({ ...event, message: headline(event.message, task) })),
  }))
  const { node, electron } = process.versions
  const system = { platform: platform(), release: release(), arch: arch(), node, electron, keychain }
  const bundle = { millrace: version, at: new Date().toISOString(), system, memory: process.memoryUsage(), tasks }
  return secrets.redact(JSON.stringify(bundle, null, 2))
}
