import { isLosslessNumber, parse, stringify } from 'lossless-json'
import type { Field } from '../documents/fields'
import { sha256 } from '../documents/ids'
import { KeyText, parseCells } from '../documents/keys'
import type { StoredDocuments } from '../model/plan'
import { nodesOf, type Node } from './tree'

type Members = Record<string, unknown>

/** Whether the field is there to hide a value: it masks or hashes one, or is a constant. */
export function hides({ spec, inputs }: Field): boolean {
  return inputs.length === 0 || /\b(mask|hash|sha256|md5)\b/i.test(spec.options.value ?? '')
}

function isMembers(value: unknown): value is Members {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isLosslessNumber(value)
}

function read(body: string): Members {
  const value = parse(body, null, { onDuplicateKey: ({ newValue }) => newValue })
  return isMembers(value) ? value : {}
}

function leavesOut({ table, fields }: Node): boolean {
  return table.columns.some((_, place) => !fields.some((field) => field.inputs.includes(place) && !hides(field)))
}

/** `open`: a member that no field has the name of is custom code's, and stays. */
function visible(value: unknown, nodes: readonly Node[], open: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => visible(item, nodes, open))
  if (!isMembers(value)) return value
  const members = Object.entries(value).flatMap(([name, member]) => {
    const field = nodes.flatMap(({ fields }) => fields).find(({ spec }) => spec.name === name)
    const embed = nodes.flatMap(({ embeds }) => embeds).find((one) => one.name === name)
    if (embed) return [[name, visible(member, [embed.node], open)]]
    return (field ? !hides(field) : open) ? [[name, member]] : []
  })
  return Object.fromEntries(members)
}

export function storedDocumentsOf(trees: readonly Node[], code: boolean): StoredDocuments {
  const nodes = trees.flatMap(nodesOf)
  const { table, link, fields } = trees[0]!
  const keyNames = link.map((place) => fields.find(({ at }) => at === place)?.spec.name)
  const exposed = nodes.map((node) => node.fields.map((field) => [field.spec.name, hides(field) && field.signature]))
  return {
    exposure: sha256(JSON.stringify(exposed)).slice(0, 16),

    rowKeyIn(body) {
      const members = read(body)
      const cells = keyNames.map((name) => (name === undefined ? undefined : members[name]))
      if (link.length === 0 || !cells.every((cell) => typeof cell === 'string' || isLosslessNumber(cell)))
        return undefined
      const key = parseCells(
        link.map((place) => table.columns[place]!),
        cells.map(String),
      )
      const rowKeys = new KeyText(table.columns, link)
      return key && rowKeys.of(rowKeys.rowOf(key))
    },

    redact(body) {
      const members = read(body)
      // Code may have made its own fields from a column that is now left out.
      const text = stringify(
        visible(members, trees, code && !nodes.some((node) => node.fields.length > 0 && leavesOut(node))),
      )!
      return text === stringify(members) ? undefined : text
    },
  }
}
