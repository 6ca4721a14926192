/** Shorter values also occur in ordinary words, which replacing would garble. */
export const MIN_HIDDEN = 6

const hidden = new Map<string, string>()

/** From now on, no problem in this process quotes this value. It gives `standIn` instead. */
export function hideInProblems(value: string, standIn: string): void {
  if (value.length >= MIN_HIDDEN) hidden.set(value, standIn)
}

/** A server's message may repeat the SQL that it was sent, and problems are stored, logged and handed over. */
export function withoutHidden(message: string): string {
  let clean = message
  for (const [value, standIn] of hidden) clean = clean.replaceAll(value, () => standIn)
  return clean
}
