const TOKENS = /"(?:[^"\\]+|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g

/** Indents JSON text without parsing it, since parsing would round the digits that the user came to compare. */
export function prettyJson(text: string): string {
  let depth = 0
  const newLine = (): string => `\n${'  '.repeat(Math.max(0, depth))}`
  return text.replace(TOKENS, (token) => {
    if (token === '{' || token === '[') return (depth++, token + newLine())
    if (token === '}' || token === ']') return (depth--, newLine() + token)
    if (token === ',') return token + newLine()
    return token === ':' ? ': ' : token.trim()
  })
}
