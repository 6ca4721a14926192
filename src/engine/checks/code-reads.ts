import type { PlannedDataset } from '../datasets/base-dataset'
import type { Node } from '../datasets/tree'

/** The first parameter of `transform`, or of code that is one function: a name, or the names that it takes apart. */
const PARAMETER =
  /(?:\btransform\s*(?:=\s*(?:function\s*)?)?(?=\(|\w+\s*=>)|^\s*(?:function\s*\w*\s*)?(?=\(|\w+\s*=>))\(?\s*([\w$]+|\{[^}]*\})/
const COMMENT_OR_TEXT = /\/\/.*|\/\*[^]*?\*\/|('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")/g

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** Whether the code spells out a read of this field of its row. To set a field or to delete it is no read. */
export function reads(text: string, path: readonly string[]): boolean {
  const code = text.replace(COMMENT_OR_TEXT, '$1')
  const row = PARAMETER.exec(code)?.[1]
  if (row === undefined) return false
  const names = path.map(escaped)
  const member = (name: string): string => `(?:\\??\\.${name}(?![\\w$])|(?:\\?\\.)?\\[\\s*['"\`]${name}['"\`]\\s*\\])`
  const takenApart = `\\{(?:[^{}]*,)?\\s*${names[0]}\\s*(?:[,:=][^{}]*)?\\}`
  if (row.startsWith('{')) return path.length === 1 && new RegExp(takenApart).test(row)
  const access = `(?<![\\w$]|[^.]\\.|delete\\s+)${escaped(row)}${names.map(member).join('')}(?!\\s*=[^=])`
  const assigned = `${takenApart}\\s*=\\s*${escaped(row)}(?![\\w$.[])`
  return new RegExp(path.length === 1 ? `${access}|${assigned}` : access).test(code)
}

function pathsOf({ fields, embeds }: Node): string[][] {
  const inner = embeds.flatMap(({ name, node }) => [[name], ...pathsOf(node).map((path) => [name, ...path])])
  return [...fields.map(({ spec }) => [spec.name]), ...inner]
}

/** The dotted paths of the fields that an edit takes away from the row, though its code reads them. */
export function lostInputs(before: PlannedDataset, { compiledRule: { trees, codeText } }: PlannedDataset): string[] {
  if (codeText === undefined) return []
  const kept = new Set(trees.flatMap(pathsOf).map((path) => path.join('.')))
  return before.compiledRule.trees
    .flatMap(pathsOf)
    .flatMap((path) => (!kept.has(path.join('.')) && reads(codeText, path) ? path.join('.') : []))
}
