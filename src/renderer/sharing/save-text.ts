/** A name that every file system takes, and that a shell needs no quotes for. */
export const fileNameOf = (name: string): string => name.replace(/[^\p{L}\p{N}._-]+/gu, '-')

/** Saves through the native dialog, or as a download in a browser. False if the user cancels. */
export async function saveText(name: string, text: string): Promise<boolean> {
  const safeName = fileNameOf(name)
  if (window.millrace) return window.millrace.saveFile(safeName, text)
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: safeName }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
  return true
}
