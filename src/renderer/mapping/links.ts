import type { PreviewField } from '../../engine/api'
import { idColumns, type Block, type MapRow } from './rows'

export type LinkKind = 'copy' | 'rename' | 'transform' | 'merge' | 'join' | 'id'

/** A line between two heights, in pixels. */
export interface Link {
  key: string
  kind: LinkKind
  from: number
  to: number
  /** The rows at its ends. */
  rows: [string, string]
}

export const LINK_KINDS: Record<LinkKind, { label: string; colour: string }> = {
  copy: { label: 'Copied', colour: 'color-mix(in srgb, var(--text-3) 25%, var(--border-strong))' },
  rename: { label: 'Renamed', colour: 'var(--accent)' },
  transform: { label: 'Transformed', colour: 'var(--retry)' },
  merge: { label: 'Merged', colour: 'var(--production)' },
  join: { label: 'Joined', colour: 'var(--ok)' },
  id: { label: 'Id', colour: 'var(--warn)' },
}

function link(kind: LinkKind, from: MapRow, to: MapRow): Link {
  return {
    key: `${from.key}>${to.key}`,
    kind,
    from: from.top + from.height / 2,
    to: to.top + to.height / 2,
    rows: [from.key, to.key],
  }
}

function kindOf(row: MapRow, inputs: number): LinkKind {
  const { value, name, format, timeZone } = row.options
  if (inputs > 1 || row.joins) return 'merge'
  if (value?.includes('{{') || format || timeZone) return 'transform'
  return value !== undefined || (name !== undefined && name !== row.column?.name) ? 'rename' : 'copy'
}

/**
 * `across` run from columns to fields. `beside` run down the left edge, from a column to the column of an embedded
 * table that it is matched with. `fields` are by row key.
 */
export function linksOf(
  rows: readonly MapRow[],
  fields: ReadonlyMap<string, PreviewField>,
): { across: Link[]; beside: Link[] } {
  const byKey = new Map(rows.map((row) => [row.key.toLowerCase(), row]))
  const columnRow = (block: Block, column: string): MapRow | undefined => {
    const row = byKey.get(`${block.key}:${column}`.toLowerCase())
    return row?.column && row
  }
  const columnRows = (block: Block, columns: string[]): MapRow[] =>
    [...new Set(columns)].flatMap((column) => columnRow(block, column) ?? [])
  const across: Link[] = []
  const beside: Link[] = []

  for (const row of rows) {
    const { block } = row
    if (row.kind === 'id') {
      across.push(...columnRows(block, idColumns(block)).map((from) => link('id', from, row.joins ?? row)))
    } else if (row.kind === 'table' && block.embed && block.parent) {
      const { embed, parent } = block
      across.push(link('join', row, row))
      const [own] = Object.keys(embed.match)
      const [outer] = Object.values(embed.through?.match ?? embed.match)
      const from = columnRow(parent, outer ?? '') ?? byKey.get(parent.key)!
      beside.push(link('join', from, columnRow(block, own ?? '') ?? row))
    } else if (row.kind === 'table') {
      if (row !== rows[0] || block.member.shards > 1) across.push(link('merge', row, rows[0]!))
    } else if (row.included) {
      const read = row.options.value === undefined ? undefined : fields.get(row.key)?.inputs
      const inputs = columnRows(block, read?.map(({ column }) => column) ?? [row.entry])
      across.push(...inputs.map((from) => link(kindOf(row, inputs.length), from, row.joins ?? row)))
    }
  }
  return { across, beside }
}
