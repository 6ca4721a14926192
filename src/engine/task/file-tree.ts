import stripJsonComments from 'strip-json-comments'
import { Composer, CST, isAlias, isMap, isScalar, isSeq, Lexer, type Pair, Parser, type ParsedNode } from 'yaml'

/** A value as it was written. `at` is its offset in the text. */
export type Tree =
  | { kind: 'scalar'; at: number; value: unknown; text: string }
  | { kind: 'list'; at: number; items: Tree[] }
  | { kind: 'map'; at: number; entries: TreeEntry[] }

export interface TreeEntry {
  key: string
  at: number
  value: Tree
  /** It may be the rest of an unquoted secret before it, so no message may quote it. */
  suspect?: boolean
}

/** A fault that ends the reading of a file. Its message never quotes a value, which might be a password. */
export class FileFault extends Error {
  constructor(
    readonly at: number,
    message: string,
    readonly remedy: string,
    readonly overLimit = false,
  ) {
    super(message)
  }
}

export const FILE_LIMITS = { characters: 8_000_000, depth: 64, values: 1_000_000 }

const QUOTE = "Put the value in single quotes if it starts with a symbol or holds ': ' or ' #'."
const ALIGN = 'Indent with spaces, and line up the keys of one level.'
const CLOSE = 'Check the quotes, commas and brackets here and on the lines before.'

const SYNTAX: Record<string, [message: string, remedy: string]> = {
  TAB_AS_INDENT: ['This line is indented with a tab.', ALIGN],
  BAD_INDENT: ['This line is indented wrongly, or a bracket before it is not closed.', `${ALIGN} ${CLOSE}`],
  BLOCK_AS_IMPLICIT_KEY: ['This value runs on into another key.', `${ALIGN} ${QUOTE}`],
  MULTILINE_IMPLICIT_KEY: ['This line has no key.', 'Write "key: value", with a space after the colon.'],
  MISSING_CHAR: ['A colon, dash, comma, quote or bracket is missing.', `${CLOSE} ${ALIGN}`],
  BAD_DQ_ESCAPE: ['A backslash in double quotes starts an escape.', 'Double the backslash, or use single quotes.'],
  BAD_SCALAR_START: ['A value cannot start with this symbol.', QUOTE],
  TAG_RESOLVE_FAILED: ['A value that starts with ! is a YAML tag.', QUOTE],
}

const tooDeep = (at: number): FileFault =>
  new FileFault(at, `Values are nested more than ${FILE_LIMITS.depth} deep.`, 'Flatten the task.', true)

const tooMany = (at: number): FileFault =>
  new FileFault(
    at,
    `The file holds more than ${FILE_LIMITS.values.toLocaleString('en')} values, counting each use of an alias.`,
    'Use patterns such as shop.*, or split the file.',
    true,
  )

/**
 * Counts by the signs that announce a value, in one pass that keeps nothing: parsing takes hundreds of bytes for each.
 * What this leaves out, such as the uses of aliases, is counted when the tree is built.
 */
function refuseTooMany(text: string): void {
  let [values, lexemes, offset, flowDepth] = [0, 0, 0, 0]
  let isScalarText = false
  for (const lexeme of new Lexer().lex(text)) {
    const type: CST.TokenType | null = isScalarText ? null : CST.tokenType(lexeme)
    isScalarText = type === 'scalar'
    if (type === 'flow-map-start' || type === 'flow-seq-start') flowDepth++
    else if (type === 'flow-map-end' || type === 'flow-seq-end') flowDepth = Math.max(0, flowDepth - 1)
    else if (type === 'comma' || type === 'seq-item-ind' || type === 'doc-start') values++
    else if (type === 'map-value-ind' && flowDepth === 0) values++
    if (flowDepth > FILE_LIMITS.depth + 2) throw tooDeep(offset)
    if (values > FILE_LIMITS.values || ++lexemes > FILE_LIMITS.values * 4) throw tooMany(offset)
    if (type !== 'scalar' && type !== 'doc-mode' && type !== 'flow-error-end') offset += lexeme.length
  }
}

/** Stops at too deep a nesting before the parser has spent stack on it, and at the first stray sign. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser()
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token
      if (token.type === 'error') return yield* parser.end()
    }
    if (parser.stack.length > FILE_LIMITS.depth + 2) throw tooDeep(parser.offset)
  }
  yield* parser.end()
}

/** Only the first fault is shown, so a text of a million faults need not make an error of each. */
function composer(): Composer {
  // The library's own check for repeated keys is quadratic; fitting to the schema finds them instead.
  const made = new Composer({ uniqueKeys: false, schema: 'core' })
  const report: (source: unknown, code: string, ...rest: unknown[]) => void = made['onError']
  const reported = new Set<string>()
  made['onError'] = (source: unknown, code: string, ...rest: unknown[]): void => {
    if (!reported.has(code)) report(source, code, ...rest)
    reported.add(code)
  }
  return made
}

/** Keys whose value may be or hold a secret, however they are spelt. */
const HOLDS_SECRET = /^(pa|pw|api|url|sink|value|id$)|secret|token|key/i

/** Whether an unquoted comma or brace in such a value could have ended it early. */
function mayRunOn({ key, value }: Pair<ParsedNode, ParsedNode | null>): boolean {
  return isScalar(key) && HOLDS_SECRET.test(key.source) && isScalar(value) && value.type === 'PLAIN'
}

/** Resolves aliases and merge keys. An alias is expanded afresh, so the limits count what it really stands for. */
class TreeBuilder {
  private readonly anchors = new Map<string, ParsedNode>()
  private readonly targets = new Map<ParsedNode, ParsedNode | undefined>()
  private values = 0
  /** The end of the line that holds the last value that may run on. */
  private suspectUntil = -1

  constructor(private readonly text: string) {}

  build(node: ParsedNode | null, near: number, depth: number, aliased: boolean): Tree {
    const at = node?.range[0] ?? near
    if (depth > FILE_LIMITS.depth) throw tooDeep(at)
    if (++this.values > FILE_LIMITS.values) throw tooMany(at)
    if (isAlias(node)) {
      if (!aliased) this.targets.set(node, this.anchors.get(node.source))
      const target = this.targets.get(node)
      if (!target)
        throw new FileFault(at, 'A value that starts with * is a YAML alias, and this one is unknown.', QUOTE)
      return this.build(target, at, depth + 1, true)
    }
    if (node?.anchor && !aliased) this.anchors.set(node.anchor, node)
    if (isSeq(node)) {
      return { kind: 'list', at, items: node.items.map((item) => this.build(item, at, depth + 1, aliased)) }
    }
    if (!isMap(node)) return { kind: 'scalar', at, value: node?.value ?? null, text: node?.source ?? '' }

    const entries: TreeEntry[] = []
    const merged: Tree[] = []
    for (const pair of node.items) {
      const { key, value } = pair
      const suspect = isScalar(key) && key.type === 'PLAIN' && key.range[0] < this.suspectUntil && !aliased
      if (!isScalar(key)) throw new FileFault(at, 'A value that starts with {{ needs quotes.', 'Write "{{ … }}".')
      const entry = { key: key.source, at: key.range[0], value: this.build(value, key.range[0], depth + 1, aliased) }
      if (node.flow && !aliased && entry.at > this.suspectUntil && mayRunOn(pair)) {
        this.suspectUntil = (this.text.indexOf('\n', entry.at) + 1 || Infinity) - 1
      }
      if (entry.key !== '<<') entries.push(suspect ? { ...entry, suspect } : entry)
      else merged.push(entry.value)
    }
    const taken = new Set(entries.map((entry) => entry.key))
    for (const base of merged.flatMap((tree) => (tree.kind === 'list' ? tree.items : [tree]))) {
      if (base.kind !== 'map') throw new FileFault(base.at, '<< can only merge keys.', 'Point it at a block of keys.')
      for (const entry of base.entries) if (!taken.has(entry.key)) entries.push(entry)
      for (const entry of base.entries) taken.add(entry.key)
    }
    return { kind: 'map', at, entries }
  }
}

const LOOKS_LIKE_JSON = /^\s*(\/[/*]|[[{][\s[{]*("|\/[/*]))/

/** The documents of a YAML or JSON text, without the empty ones. Throws `FileFault`. */
export function parseTrees(text: string): Tree[] {
  if (text.length > FILE_LIMITS.characters) {
    const message = `The file is longer than ${FILE_LIMITS.characters.toLocaleString('en')} characters.`
    throw new FileFault(0, message, 'Check that it is a task file, or split it.', true)
  }
  const garbled = text.search(/[\0\ufffd]/)
  if (garbled >= 0) throw new FileFault(garbled, 'This is not UTF-8 text.', 'Save the file as UTF-8.')

  // JSON is YAML once its comments are blanked, which keeps every offset.
  const source = LOOKS_LIKE_JSON.test(text) ? stripJsonComments(text) : text
  refuseTooMany(source)
  const builder = new TreeBuilder(source)
  const trees: Tree[] = []
  for (const document of composer().compose(tokensOf(source))) {
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
    if (error) {
      const [message, remedy] = SYNTAX[error.code] ?? ['This is not valid YAML or JSON.', `${CLOSE} ${QUOTE}`]
      throw new FileFault(error.pos[0], message, remedy)
    }
    const tree = builder.build(document.contents, document.range[0], 0, false)
    if (tree.kind !== 'scalar' || tree.value !== null) trees.push(tree)
  }
  return trees
}
