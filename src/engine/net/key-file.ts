import { readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { MillraceError } from '../errors'

/** Reads a certificate or key. `what` names it in the message, such as `CA file`. */
export async function readKeyFile(path: string, what: string): Promise<Buffer> {
  if (path.includes('-----BEGIN')) {
    throw new MillraceError('bad-task', `The ${what} holds a key in place of a path.`, {
      remedy: 'Save the key as a file and give its path, so that it stays out of the task.',
    })
  }
  try {
    return await readFile(path.replace(/^~(?=[/\\])/, homedir))
  } catch (cause) {
    throw new MillraceError('bad-task', `The ${what} ${path} cannot be read (${(cause as { code: string }).code}).`, {
      remedy: 'Check the path and its permissions.',
      cause,
    })
  }
}
