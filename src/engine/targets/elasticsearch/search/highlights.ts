import { randomUUID } from 'node:crypto'
import type { SearchHit, Segment } from '../../../api/search'
import { propertyAt } from '../../../task/mapping'
import { ASIDE } from '../fallback-values'
import type { Mapping } from '../property'

const PASSAGE = 160
const MOST_PASSAGES = 3
const MOST_FIELDS = 12
/** The server does not cut a keyword, nor a text without spaces. */
const LONGEST_SEGMENT = 400

function shortened(text: string): string {
  const half = LONGEST_SEGMENT / 2
  return text.length > LONGEST_SEGMENT ? `${text.slice(0, half)} … ${text.slice(-half)}` : text
}

/** Has the server put a mark around each match that no document can hold, and cuts its passages at those marks. */
export class Highlights {
  private readonly mark = randomUUID()
  readonly request = {
    fields: { '*': {} },
    pre_tags: [this.mark],
    post_tags: [this.mark],
    fragment_size: PASSAGE,
    number_of_fragments: MOST_PASSAGES,
  }

  constructor(private readonly mapping: Mapping) {}

  /** A sub-field is shown as its field, unless that has a match of its own. */
  read(highlight: Record<string, string[]> = {}): SearchHit['matches'] {
    const matches = new Map<string, Segment[][]>()
    for (const name of Object.keys(highlight).sort()) {
      const parent = name.slice(0, Math.max(0, name.lastIndexOf('.')))
      const path = propertyAt(this.mapping, parent)?.fields ? parent : name
      if (matches.has(path) || name === '_id' || name.startsWith(`${ASIDE}.`)) continue
      matches.set(
        path,
        highlight[name]!.map((passage) => this.segmentsOf(passage)),
      )
    }
    return [...matches].slice(0, MOST_FIELDS).map(([path, passages]) => ({ path, passages }))
  }

  private segmentsOf(passage: string): Segment[] {
    return passage
      .split(this.mark)
      .map((text, at) => ({ text: shortened(text), ...(at % 2 === 1 && { matched: true }) }))
      .filter(({ text }) => text !== '')
  }
}
