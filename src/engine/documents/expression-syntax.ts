import jsep from 'jsep'
import { isNumber, LosslessNumber } from 'lossless-json'
import type { Datum } from './datum'
import { RuleError } from './rule-error'

const MAX_LENGTH = 10_000
const MAX_DEPTH = 200
const REMEDY = "Write it like {{ concat(title, '-', id) }}."

/** Offsets count from the start of the whole template. */
export type Term =
  | { kind: 'constant'; value: Datum }
  | { kind: 'name'; name: string; quoted: boolean; offset: number }
  | { kind: 'call'; name: string; terms: Term[]; offset: number }
  | { kind: 'operation'; operator: string; terms: Term[] }

const PRECEDENCE = [
  ['or', '||'],
  ['and', '&&'],
  ['==', '!='],
  ['<', '>', '<=', '>='],
  ['~'],
  ['+', '-'],
  ['*', '/', '%'],
  ['|'],
]
jsep.removeAllBinaryOps()
PRECEDENCE.forEach((operators, level) => operators.forEach((operator) => jsep.addBinaryOp(operator, level + 1)))
jsep.removeUnaryOp('~')
jsep.addUnaryOp('not')

const NAME =
  /`((?:[^`]|``)+)`|(?!(?:true|false|null|not)(?![\w$\u0080-\uffff]))[A-Za-z_$\u0080-\uffff][\w$\u0080-\uffff]*/y

// jsep records no positions and knows no quoted names, so names are read here.
jsep.hooks.add('gobble-token', function (env) {
  NAME.lastIndex = this.index
  const match = NAME.exec(this.expr)
  if (!match) return
  const name = match[1]?.replaceAll('``', '`') ?? match[0]
  const node = { type: 'Identifier', name, quoted: match[1] !== undefined, offset: this.index }
  this.index = NAME.lastIndex
  env.node = this.gobbleTokenProperty(node)
})

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' }

function literalOf({ value, raw }: jsep.Literal): Datum {
  if (typeof value === 'number') return String(value) !== raw && isNumber(raw) ? new LosslessNumber(raw) : value
  if (typeof value !== 'string') return value as boolean | null
  // Read again from the source, because jsep drops the \u of an invisible delimiter.
  return raw
    .slice(1, -1)
    .replace(/\\(?:u([0-9a-fA-F]{4})|(.))/gs, (_, code?: string, one: string = '') =>
      code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[one] ?? one),
    )
}

function termOf(expression: jsep.Expression, start: number, depth: number): Term {
  if (depth > MAX_DEPTH) throw new RangeError()
  const node = expression as jsep.CoreExpression
  const inner = (child: jsep.Expression): Term => termOf(child, start, depth + 1)
  const operation = (operator: string, ...children: jsep.Expression[]): Term => ({
    kind: 'operation',
    operator,
    terms: children.map(inner),
  })
  const call = (callee: jsep.Expression, children: jsep.Expression[]): Term => {
    const named = inner(callee)
    if (named.kind !== 'name') throw new RuleError('A function name is missing.', REMEDY, start)
    return { kind: 'call', name: named.name, offset: named.offset, terms: children.map(inner) }
  }
  switch (node.type) {
    case 'Literal':
      return { kind: 'constant', value: literalOf(node) }
    case 'Identifier':
      return { kind: 'name', name: node.name, quoted: node.quoted === true, offset: start + Number(node.offset) }
    case 'CallExpression':
      return call(node.callee, node.arguments)
    case 'UnaryExpression':
      if (node.operator === '-' || node.operator === '+') {
        return operation(node.operator, { type: 'Literal', value: 0, raw: '0' }, node.argument)
      }
      return operation('not', node.argument)
    case 'ConditionalExpression':
      return operation('?', node.test, node.consequent, node.alternate)
    case 'ArrayExpression':
      return operation('list', ...node.elements.filter((element) => element !== null))
    case 'MemberExpression': {
      const key: Term = node.computed ? inner(node.property) : { kind: 'constant', value: String(node.property.name) }
      return { kind: 'call', name: 'json_key', offset: start, terms: [inner(node.object), key] }
    }
    case 'BinaryExpression': {
      const { operator, left } = node
      const right = node.right as jsep.CoreExpression
      if (operator === '~') return { kind: 'call', name: 'concat', offset: start, terms: [left, right].map(inner) }
      if (operator !== '|') return operation(operator, left, right)
      return right.type === 'CallExpression' ? call(right.callee, [left, ...right.arguments]) : call(right, [left])
    }
    default: {
      const second = node.type === 'Compound' ? node.body[1] : undefined
      const message = node.type === 'Compound' && !second ? 'The braces are empty.' : 'An operator is missing.'
      throw new RuleError(message, REMEDY, start + Number(second?.offset ?? 0))
    }
  }
}

function parseTerm(text: string, start: number): Term {
  try {
    return termOf(jsep(text), start, 0)
  } catch (error) {
    if (error instanceof RuleError) throw error
    if (error instanceof RangeError) {
      throw new RuleError(`The expression nests more than ${MAX_DEPTH} deep.`, 'Use custom code instead.', start)
    }
    const { description, index } = error as { description: string; index: number }
    throw new RuleError(`${description.trim()}.`, REMEDY, start + index)
  }
}

/** Where the `}}` that ends an expression is, passing over quoted text. */
function closingBraces(text: string, from: number): number {
  const tokens = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\}\}/gs
  tokens.lastIndex = from
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) if (token[0] === '}}') return token.index
  throw new RuleError('This {{ is never closed.', 'End the expression with }}, and close every quote.', from - 2)
}

export function isTemplate(text: string): boolean {
  return text.includes('{{')
}

/** Text outside `{{ }}` is literal. A text without braces names a column. */
export function parseTemplate(text: string): Term {
  if (!isTemplate(text)) return { kind: 'name', name: text, quoted: false, offset: 0 }
  if (text.length > MAX_LENGTH) {
    throw new RuleError(`The expression is longer than ${MAX_LENGTH} characters.`, 'Use custom code instead.', 0)
  }
  const terms: Term[] = []
  for (let at = 0; at < text.length;) {
    const open = text.indexOf('{{', at)
    if (open !== at) terms.push({ kind: 'constant', value: text.slice(at, open < 0 ? undefined : open) })
    if (open < 0) break
    const close = closingBraces(text, open + 2)
    terms.push(parseTerm(text.slice(open + 2, close), open + 2))
    at = close + 2
  }
  return terms.length === 1 ? terms[0]! : { kind: 'call', name: 'concat', terms, offset: 0 }
}
