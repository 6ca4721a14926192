import { createHash } from 'node:crypto'
import { stringify } from 'yaml'
import { MillraceError } from '../errors'
import type { Task } from '../model/task'
import { exportTasks, pathVariables } from '../task/export'
import { referenceOf, SECRET_NAMES, specsOf, written } from '../task/secrets'
import { variablesOf } from '../task/variables'
import type { SlicePlan } from './slice-plan'

/** Kubernetes' own limit for a ConfigMap. */
const MAX_CONFIG_BYTES = 2 ** 20
const CONFIG = '/etc/millrace'
const FILES = '/run/millrace'
const STATE = '/var/lib/millrace'
const METRICS_PORT = 9464
/** The `node` user of the image. */
const USER = 1000

/** A DNS label that leaves room for suffixes. A task's name that is not one gets a hash, so that two never meet. */
function labelOf(name: string): string {
  const slug = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 22)
    .replace(/^-|-$/g, '')
  const hash = slug === name ? '' : createHash('sha256').update(name).digest('hex').slice(0, 6)
  return ['millrace', slug, hash].filter(Boolean).join('-')
}

/** The variables of a portable task: those that hold the path of a file, and all others, which may be secrets. */
function variablesToPass(task: Task): { secrets: string[]; files: string[] } {
  const logins = specsOf(task).flatMap((spec) => SECRET_NAMES.flatMap((name) => referenceOf(written(spec, name)) ?? []))
  const files = new Set(pathVariables(task))
  const secrets = new Set([...logins, ...[...variablesOf(task).keys()].filter((name) => !files.has(name))])
  return { secrets: [...secrets], files: [...files] }
}

/** `task` is portable: it holds `${NAME}`s in place of secrets and paths. */
export function manifests(task: Task, plan: SlicePlan, image: string): string {
  const name = labelOf(task.name)
  const planName = `${name}-${plan.run.slice(0, 8)}`
  const { secrets, files } = variablesToPass(task)
  const data = { 'task.yaml': exportTasks([task]), 'plan.json': `${JSON.stringify(plan)}\n` }
  if (Buffer.byteLength(Object.values(data).join('')) > MAX_CONFIG_BYTES) {
    throw new MillraceError('limit-exceeded', 'The task and its plan exceed the 1 MB that a ConfigMap holds.', {
      remedy: 'Use fewer slices, or split the tables between several tasks.',
    })
  }

  const labels = (component: string): Record<string, string> => ({
    'app.kubernetes.io/name': 'millrace',
    'app.kubernetes.io/instance': name,
    'app.kubernetes.io/component': component,
  })
  const pod = (component: string, [command, ...flags]: string[], options: { lasting?: boolean } = {}): object => ({
    metadata: { labels: labels(component) },
    spec: {
      restartPolicy: options.lasting ? 'Always' : 'Never',
      automountServiceAccountToken: false,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: USER,
        fsGroup: USER,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [
        {
          name: 'millrace',
          image,
          args: [command, `${CONFIG}/task.yaml`, '--state', STATE, '--json', ...flags],
          env: [
            ...secrets.map((key) => ({ name: key, valueFrom: { secretKeyRef: { name, key } } })),
            ...files.map((key) => ({ name: key, value: `${FILES}/${key}` })),
          ],
          resources: { requests: { cpu: '500m', memory: '384Mi' }, limits: { memory: '1Gi' } },
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ['ALL'] },
          },
          volumeMounts: [
            { name: 'config', mountPath: CONFIG, readOnly: true },
            { name: 'state', mountPath: STATE },
            { name: 'scratch', mountPath: '/tmp' },
            ...(files.length > 0 ? [{ name: 'files', mountPath: FILES, readOnly: true }] : []),
          ],
          ...(options.lasting && {
            ports: [{ name: 'metrics', containerPort: METRICS_PORT }],
            livenessProbe: { httpGet: { path: '/livez', port: 'metrics' }, periodSeconds: 20, timeoutSeconds: 10 },
          }),
        },
      ],
      volumes: [
        { name: 'config', configMap: { name: planName } },
        { name: 'scratch', emptyDir: {} },
        ...(options.lasting ? [] : [{ name: 'state', emptyDir: {} }]),
        ...(files.length > 0 ? [{ name: 'files', secret: { secretName: name, defaultMode: 0o440 } }] : []),
      ],
    },
  })
  const job = (component: string, args: string[], spec: object): object => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: `${planName}-${component}`, labels: labels(component) },
    spec: { ...spec, template: pod(component, args) },
  })

  const planFile = `${CONFIG}/plan.json`
  const indexed = { completionMode: 'Indexed', completions: plan.slices, parallelism: plan.slices }
  const follow = ['run', '--after-slices', planFile]
  const follower = {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name, labels: labels('follower') },
    spec: {
      replicas: 1,
      serviceName: name,
      selector: { matchLabels: labels('follower') },
      template: pod('follower', [...follow, '--listen', `0.0.0.0:${METRICS_PORT}`], { lasting: true }),
      volumeClaimTemplates: [
        {
          metadata: { name: 'state' },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '5Gi' } } },
        },
      ],
    },
  }
  const documents = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: planName, labels: labels('plan') }, data },
    job('load', ['slice', '--plan', planFile, '--index', '$(JOB_COMPLETION_INDEX)'], {
      ...indexed,
      backoffLimit: 6 * plan.slices,
    }),
    task.mode === 'load' ? job('finish', [...follow, '--until-caught-up'], { backoffLimit: 0 }) : follower,
    job('verify', ['verify', '--plan', planFile, '--slice', `$(JOB_COMPLETION_INDEX)/${plan.slices}`], {
      ...indexed,
      backoffLimitPerIndex: 0,
      suspend: true,
    }),
  ]

  const sources = [
    ...secrets.map((key) => `--from-literal=${key}=...`),
    ...files.map((key) => `--from-file=${key}=PATH`),
  ]
  const notes = [
    ...(sources.length > 0
      ? ['First create the Secret:', `  kubectl create secret generic ${name} ${sources.join(' ')}`]
      : []),
    ...(plan.expiresAt
      ? [`The slices should be done before ${new Date(plan.expiresAt).toISOString()}, when the log may expire.`]
      : []),
    'To verify, once the follower has caught up:',
    `  kubectl patch job ${planName}-verify -p '{"spec":{"suspend":false}}'`,
  ]
  const options = { lineWidth: 0, aliasDuplicateObjects: false, compat: 'yaml-1.1' }
  return (
    notes.map((line) => `# ${line}\n`).join('') +
    documents.map((document) => stringify(document, options)).join('---\n')
  )
}
