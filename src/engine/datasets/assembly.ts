import { quote } from '../documents/json-text'
import { cellsOf, isWholeKey } from '../documents/keys'
import { MillraceError, problem, toProblem, type Problem } from '../errors'
import type { Selection, Source } from '../model/source'
import type { Key, Row } from '../model/table'
import { BudgetExceeded, type ByteBudget } from '../util/byte-budget'
import { namesOf, selectionOf, type Embedding, type Match, type Node } from './tree'

const PROBES_PER_LOOKUP = 1000

/** Where rows are looked up. With a budget, the work stops with `BudgetExceeded` when that runs out. */
export type Reader = Pick<Source, 'lookup'> & { readonly budget?: ByteBudget }

/** JSON text, or why the row gives none. */
export type Text = string | Problem

/** A row's own failure as a problem. Any other error is thrown on. */
export function rowProblem(error: unknown): Problem {
  if (error instanceof MillraceError && error.code === 'transform-failed') return toProblem(error)
  if (error instanceof RangeError) return problem('transform-failed', 'A value is too long, or nested too deeply.')
  throw error
}

export function ownMembers(node: Pick<Node, 'write'>, row: Row, before?: string, after?: string): Text {
  try {
    return node.write(row, before, after)
  } catch (error) {
    return rowProblem(error)
  }
}

export function joinTexts(left: Text, right: Text): Text {
  if (typeof left !== 'string') return left
  if (typeof right !== 'string' || left === '') return right
  return right === '' ? left : `${left},${right}`
}

/** Joining gives one flat string. Concatenation would keep its parts alive for as long as the write is queued. */
export function braced(members: Text): Text {
  return typeof members === 'string' ? ['{', members, '}'].join('') : members
}

export async function lookUp(
  source: Reader,
  selection: Selection,
  places: readonly number[],
  keys: readonly Key[],
): Promise<Row[][]> {
  const columns = namesOf(selection.table, places)
  const found: Row[][] = []
  for (let at = 0; at < keys.length; at += PROBES_PER_LOOKUP) {
    found.push(...(await source.lookup(selection, columns, keys.slice(at, at + PROBES_PER_LOOKUP), source.budget)))
  }
  return found
}

/** Gives equal keys one number. */
export class DistinctKeys {
  readonly keys: Key[] = []
  private readonly numbers = new Map<unknown, number>()

  add(key: Key): number {
    const identity = key.length === 1 ? key[0] : JSON.stringify(key)
    let number = this.numbers.get(identity)
    if (number === undefined) this.numbers.set(identity, (number = this.keys.push(key) - 1))
    return number
  }
}

/** The rows of `node` in groups, and for each of the parent's rows the number of its group, or -1. */
async function childrenOf(
  source: Reader,
  node: Node,
  parents: readonly Row[],
): Promise<{ groups: Row[][]; groupOf: number[] }> {
  const distinct = new DistinctKeys()
  const groupOf = parents.map((row) => {
    const key = cellsOf(row, node.parent!.columns)
    return isWholeKey(key) ? distinct.add(key) : -1
  })
  return { groups: await lookUp(source, selectionOf(node), node.link, distinct.keys), groupOf }
}

async function matchesOf(
  source: Reader,
  { node, through }: Embedding,
  parents: readonly Row[],
): Promise<{ groups: Match[][]; groupOf: number[] }> {
  const { groups, groupOf } = await childrenOf(source, through ?? node, parents)
  if (!through) return { groups: groups.map((rows) => rows.map((row) => ({ row }))), groupOf }
  const linked = await childrenOf(source, node, groups.flat())
  let next = 0
  const follow = (link: Row): Match[] => linked.groups[linked.groupOf[next++]!]?.map((row) => ({ row, link })) ?? []
  return { groups: groups.map((links) => links.flatMap(follow)), groupOf }
}

/** One member, `"name":value`, for each of the parent's rows. */
async function embeddedMembers(source: Reader, embed: Embedding, parents: readonly Row[]): Promise<Text[]> {
  const { name, many, node, order, through } = embed
  const { groups, groupOf } = await matchesOf(source, embed, parents)
  const rows: Row[] = []
  for (const matches of groups) {
    if (matches.length > 1) matches.sort(order).splice(many ? matches.length : 1)
    for (const { row } of matches) rows.push(row)
  }
  const objects = await (through ? sharedObjectsOf : objectsOf)(source, node, rows)
  let next = 0
  const member = (matches: Match[]): Text => {
    let list: Text = ''
    for (let left = matches.length; left > 0; left--) list = joinTexts(list, objects[next++]!)
    return typeof list === 'string' ? label + (many ? `[${list}]` : list || 'null') : list
  }
  const label = `${quote(name)}:`
  const members = groups.map(member)
  const empty = member([])
  return groupOf.map((group) => members[group] ?? empty)
}

/** For rows that many links lead to. Each is written once. */
async function sharedObjectsOf(source: Reader, node: Node, rows: readonly Row[]): Promise<Text[]> {
  const distinct = [...new Set(rows)]
  const objects = new Map((await objectsOf(source, node, distinct)).map((text, at) => [distinct[at], text]))
  return rows.map((row) => objects.get(row)!)
}

/** Each row's fields and embeds, as a JSON object. */
export function objectsOf(source: Reader, node: Node, rows: readonly Row[]): Promise<Text[]> {
  return membersOf(source, node, rows, '{', '}')
}

/** Each row's fields and embeds, as the members of a JSON object. Every table is asked once for the whole batch. */
export async function membersOf(
  source: Reader,
  node: Node,
  rows: readonly Row[],
  before = '',
  after = '',
): Promise<Text[]> {
  if (node.embeds.length === 0) return rows.map((row) => ownMembers(node, row, before, after))
  const embedded = await Promise.all(node.embeds.map((embed) => embeddedMembers(source, embed, rows)))
  // Many rows may embed the same large one. Until here they share its text.
  let bytes = 0
  for (const members of embedded) for (const text of members) if (typeof text === 'string') bytes += text.length
  if (source.budget?.spend(bytes) === false) throw new BudgetExceeded()
  const comma = node.fields.length > 0 ? ',' : ''
  return rows.map((row, at) => {
    let rest: Text = ''
    for (const members of embedded) rest = joinTexts(rest, members[at]!)
    return typeof rest === 'string' ? ownMembers(node, row, before, comma + rest + after) : rest
  })
}
