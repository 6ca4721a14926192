import type { Column } from '../../../src/engine/model/table'
import type { Rule } from '../../../src/engine/model/task'
import { column, table } from '../plan/schemas'

const COLUMNS: Record<string, [Column['kind'], Partial<Column>?]> = {
  id: ['integer', { bits: 32 }],
  tiny: ['integer', { bits: 8 }],
  huge: ['integer', { bits: 64, unsigned: true }],
  year: ['year'],
  flag: ['bit', { bits: 1 }],
  price: ['decimal', { precision: 10, scale: 2 }],
  serial: ['decimal', { precision: 20, scale: 0 }],
  weight: ['float'],
  code: ['text', { length: 20 }],
  name: ['text', { length: 100 }],
  note: ['text', { length: 65_535 }],
  status: ['enum'],
  tags: ['set'],
  took: ['time'],
  at: ['datetime', { scale: 0 }],
  attrs: ['json'],
  ref: ['binary', { length: 16 }],
  place: ['geometry', { sqlType: 'point', srid: 4326 }],
  spot: ['geometry', { sqlType: 'point' }],
}

/** What `stored-formats/0.1.0/mappings.json` was made from, so neither may change. */
export const EVERY_COLUMN = table(
  'db.t',
  Object.entries(COLUMNS).map(([name, [kind, more]]) => column(name, kind, more)),
)

export const RULES: Record<string, Rule> = {
  plain: {},
  options: {
    fields: {
      name: { analyzer: 'simple', keyword: false },
      note: { keyword: true },
      code: { type: 'completion' },
      tiny: { type: 'boolean' },
      price: { index: false },
      took: { index: false },
      at: { format: 'yyyy-MM-dd HH:mm:ss' },
      attrs: { index: true },
      ref: { index: true },
      spot: { index: true },
    },
  },
  shaped: {
    fields: { parts: { value: '{{ split(note) }}' }, size: { value: '{{ attrs.size }}' }, ref: { index: false } },
    embed: [{ as: 'same', from: 't', match: { id: 'id' }, many: true, nested: true }],
    code: '(row) => row',
  },
}
