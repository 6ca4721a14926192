import { shallowRef } from 'vue'
import { badInput } from '../engine-client/problem'

/** A file that was dropped on the window, until the import screen takes it. */
export const droppedFile = shallowRef<File>()

const MOST_MEGABYTES = 32

export async function textOf(file: File): Promise<string> {
  if (file.size > MOST_MEGABYTES * 2 ** 20) {
    throw badInput(`${file.name} is larger than ${MOST_MEGABYTES} MB.`, 'Choose a task file, in YAML or JSON.')
  }
  return file.text().catch(() => {
    throw badInput(`${file.name} could not be read.`, 'Choose a file, not a folder, that you may read.')
  })
}
