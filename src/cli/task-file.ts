import { createReadStream } from 'node:fs'
import { dirname } from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import type { FileTask, SourceSpec, TargetSpec } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { resolvePaths, withReferences } from '../engine/task/export'
import { MAX_FILE_BYTES, readTaskFile } from '../engine/task/file'
import { splitSalts } from '../engine/task/salts'
import {
  mapSpecs,
  referenceOf,
  SECRET_NAMES,
  type SecretValues,
  specsOf,
  splitSecrets,
  withSecrets,
  written,
} from '../engine/task/secrets'
import { expandVariables } from '../engine/task/variable-syntax'
import { readFrom } from '../engine/task/variables'
import { FileRefusal } from './output'

/** `-` is standard input. */
export async function readText(path: string): Promise<string> {
  const chunks: Buffer[] = []
  let bytes = 0
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      if ((bytes += chunk.length) > MAX_FILE_BYTES) break
      chunks.push(chunk)
    }
  } catch (cause) {
    const message = `Cannot read ${path}: ${(cause as Error).message}.`
    throw new MillraceError('not-found', message, { remedy: 'Check the path.', cause })
  }
  if (bytes > MAX_FILE_BYTES) throw new MillraceError('limit-exceeded', `${path} is larger than 256 MB.`)
  return legacyHookDecode(Buffer.concat(chunks), 'utf-8')
}

/** A secret that is just an unset `${NAME}` is left for the keychain; commands that connect to nothing never miss it. */
function secretsOf(spec: SourceSpec | TargetSpec): SecretValues {
  const values = splitSecrets(spec).secrets
  for (const name of SECRET_NAMES) {
    const text = written(spec, name)
    const variable = referenceOf(text)
    if (text === undefined || (variable && process.env[variable] === undefined)) continue
    values[name] = expandVariables(text, process.env, () => {
      throw new MillraceError('bad-task', `The ${name} holds a \${NAME} that is not set in the environment.`, {
        remedy: 'Set it, or write $${ for the text ${.',
      })
    })
  }
  return values
}

export async function loadTaskFile(path: string): Promise<FileTask[]> {
  const text = await readText(path)
  const { tasks, asWritten, handOvers, problems } = readTaskFile(text, { env: process.env })
  if (problems[0]?.code === 'bad-task' && (await import('../engine/task/lts')).isLtsJob(text)) {
    throw new MillraceError('bad-task', `${path} is an LTS job, which names no servers.`, {
      remedy: 'Turn it into a task with: millrace import JOB --source URL --target URL',
    })
  }
  if (problems.length > 0) throw new FileRefusal(path, problems)
  return tasks.map((read, at) => {
    const { task, salts } = splitSalts(readFrom(resolvePaths(asWritten[at]!, dirname(path)), process.env))
    const expanded = resolvePaths(read, dirname(path))
    const secrets = specsOf(expanded).map((spec) => ({ spec, values: secretsOf(spec) }))
    const inOrder = secrets.values()
    return {
      task: withReferences(task),
      filled: mapSpecs(task, (spec) => withSecrets(spec, inOrder.next().value!.values)),
      salts: [...salts.values()],
      handOver: handOvers.get(read.name),
      secrets,
    }
  })
}
