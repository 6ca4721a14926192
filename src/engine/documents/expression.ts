import type { Column, Row } from '../model/table'
import { calculate, compareNumbers, type Operator } from './arithmetic'
import { isInteger, isNumeric, requireColumn } from './columns'
import { cellReader, isNumericDatum, isRecord, isTrue, numberOf, textOf, type Datum } from './datum'
import { parseTemplate, type Term } from './expression-syntax'
import { commonType, EXPRESSION_FUNCTIONS, functionNamed, type ResultType } from './functions'
import { sizeCheck, sizeOf, type SizeCheck } from './result-size'
import { RuleError, type TextProblem } from './rule-error'

/** Where a row comes from: `$table`, `$database` and `$source`. */
export interface RowOrigin {
  table: string
  database: string
  source: string
}

/** A piece of joined text: literal, a column by its place, or null for anything else. */
export type Piece = string | number | null

interface Compiled {
  evaluate(row: Row): Datum
  /** Undefined for a literal null, which fits any type. */
  type: ResultType | undefined
  pieces: Piece[]
}

export interface Expression extends Compiled {
  /** The places of the columns that it reads. */
  inputs: number[]
  /** The column, if the expression is nothing more than that. */
  column?: number
  /** It applies a text function to each item of a list. */
  byItem: boolean
}

export function originValue(name: string, origin: RowOrigin): string | undefined {
  return /^\$(table|database|source)$/.test(name) ? origin[name.slice(1) as keyof RowOrigin] : undefined
}

function typeOfColumn(column: Column): ResultType {
  if (isNumeric(column)) return isInteger(column) || column.kind === 'bit' ? 'integer' : 'double'
  return column.kind === 'set' ? 'texts' : ['json', 'object', 'geometry'].includes(column.kind) ? 'any' : 'text'
}

function constant(value: Datum): Compiled {
  let type: ResultType | undefined
  if (isNumericDatum(value)) type = /^\d+$/.test(value.toString()) ? 'integer' : 'double'
  else if (value !== null) type = typeof value === 'boolean' ? 'boolean' : 'text'
  return { evaluate: () => value, type, pieces: [textOf(value)] }
}

function order(left: Datum, right: Datum): number {
  if (isNumericDatum(left) && isNumericDatum(right)) return compareNumbers(left, right)
  const [a, b] = [left, right].map((side) => textOf(typeof side === 'boolean' ? Number(side) : side))
  return a === b ? 0 : a! < b! ? -1 : 1
}

const COMPARISONS: Record<string, (sign: number) => boolean> = {
  '==': (sign) => sign === 0,
  '!=': (sign) => sign !== 0,
  '<': (sign) => sign < 0,
  '>': (sign) => sign > 0,
  '<=': (sign) => sign <= 0,
  '>=': (sign) => sign >= 0,
}

const typesOf = (operands: Compiled[]): ResultType[] => operands.flatMap((operand) => operand.type ?? [])

/** Gathers values, and stops as soon as they are too long together. */
function gathered<Item>(items: readonly Item[], valueOf: (item: Item) => Datum, row: Row, check: SizeCheck): Datum[] {
  let size = 0
  return items.map((item) => {
    const value = valueOf(item)
    check((size += sizeOf(value)), row)
    return value
  })
}

function operation(operator: string, operands: Compiled[], check: SizeCheck): Compiled {
  const [a, b, c] = operands as [Compiled, Compiled, Compiled]
  const of = (type: ResultType, evaluate: Compiled['evaluate']): Compiled => ({ type, evaluate, pieces: [null] })
  const holds = COMPARISONS[operator]
  if (holds) {
    return of('boolean', (row) => {
      const left = a.evaluate(row)
      const right = b.evaluate(row)
      if (left !== null && right !== null) return holds(order(left, right))
      return operator === '==' ? left === right : operator === '!=' && left !== right
    })
  }
  switch (operator) {
    case 'list':
      return of('texts', (row) => gathered(operands, (operand) => operand.evaluate(row), row, check))
    case '?':
      return of(commonType(typesOf([b, c])), (row) => (isTrue(a.evaluate(row)) ? b : c).evaluate(row))
    case 'not':
      return of('boolean', (row) => !isTrue(a.evaluate(row)))
    case 'and':
    case '&&':
      return of('boolean', (row) => isTrue(a.evaluate(row)) && isTrue(b.evaluate(row)))
    case 'or':
    case '||':
      return of('boolean', (row) => isTrue(a.evaluate(row)) || isTrue(b.evaluate(row)))
    default:
      return of(operator !== '/' && a.type === 'integer' && b.type === 'integer' ? 'integer' : 'double', (row) => {
        const left = a.evaluate(row)
        const right = b.evaluate(row)
        return left === null || right === null ? null : calculate(operator as Operator, numberOf(left), numberOf(right))
      })
  }
}

function call(term: Term & { kind: 'call' }, given: Compiled[], check: SizeCheck, onByItem: () => void): Compiled {
  const callee = functionNamed(term.name)
  if (!callee) {
    const names = EXPRESSION_FUNCTIONS.map(({ name }) => name).join(', ')
    throw new RuleError(`There is no function "${term.name}".`, `Choose from ${names}.`, term.offset)
  }
  if (given.length < callee.least || given.length > callee.most) {
    const message = `${term.name} was given too ${given.length < callee.least ? 'few' : 'many'} values.`
    throw new RuleError(message, `Write ${callee.signature}.`, term.offset)
  }
  const apply = (values: Datum[], row: Row): Datum => {
    if (callee.size) check(callee.size(...values), row)
    return callee.call(...values)
  }
  if (callee.byItem && given[0]!.type === 'texts') {
    onByItem()
    const evaluate = (row: Row): Datum => {
      const [list = null, ...rest] = given.map((argument) => argument.evaluate(row))
      const texts = rest.map((value) => (Array.isArray(value) || isRecord(value) ? textOf(value) : value))
      const change = (item: Datum): Datum => (item === null ? null : apply([item, ...texts], row))
      return Array.isArray(list) ? gathered(list, change, row, check) : change(list)
    }
    return { type: 'texts', pieces: [null], evaluate }
  }
  const others = given.slice(1)
  const result = (row: Row): Datum => {
    const first = given[0]!.evaluate(row)
    if (first === null && !callee.takesNull) return null
    if (callee.size || given.length > 3) {
      return apply([first, ...gathered(others, (argument) => argument.evaluate(row), row, check)], row)
    }
    // The usual counts are spelled out, which spares two arrays for each call.
    if (given.length === 1) return callee.call(first)
    if (given.length === 2) return callee.call(first, given[1]!.evaluate(row))
    return callee.call(first, given[1]!.evaluate(row), given[2]!.evaluate(row))
  }
  return {
    type: typeof callee.result === 'function' ? callee.result(typesOf(given)) : callee.result,
    pieces: callee.name === 'concat' ? given.flatMap((argument) => argument.pieces) : [null],
    evaluate(row) {
      const value = result(row)
      if (typeof value === 'string') check(value.length, row)
      return value
    },
  }
}

/** Compiles a column name or a `{{ }}` template. Throws a `RuleError` with the offset of a mistake. */
export function compileExpression(text: string, columns: readonly Column[], origin: RowOrigin): Expression {
  const inputs = new Set<number>()
  const check = sizeCheck(inputs)
  let byItem = false
  const compile = (term: Term): Compiled => {
    if (term.kind === 'constant') return constant(term.value)
    if (term.kind === 'call') return call(term, term.terms.map(compile), check, () => (byItem = true))
    if (term.kind === 'operation') return operation(term.operator, term.terms.map(compile), check)
    const fixed = term.quoted ? undefined : originValue(term.name, origin)
    if (fixed !== undefined) return constant(fixed)
    const at = requireColumn(columns, term.name, term.offset)
    const read = cellReader(columns[at]!)
    inputs.add(at)
    return { evaluate: (row) => read(row[at]), type: typeOfColumn(columns[at]!), pieces: [at] }
  }
  const root = parseTemplate(text)
  const compiled = compile(root)
  return { ...compiled, byItem, inputs: [...inputs], column: root.kind === 'name' ? [...inputs][0] : undefined }
}

export function checkExpression(text: string, columns: readonly Column[]): TextProblem | undefined {
  try {
    compileExpression(text, columns, { table: '', database: '', source: '' })
    return undefined
  } catch (error) {
    if (error instanceof RuleError) return error.problem
    throw error
  }
}
