import { RuleError } from './rule-error'

/** The metadata fields of Elasticsearch 5 to 9 and OpenSearch. */
const RESERVED = new Set(
  `_id _uid _index _type _source _all _parent _routing _version _seq_no _primary_term _field_names _ignored
   _ignored_source _size _ttl _timestamp _doc_count _tier _tsid _ts_routing_hash _feature _nested_path
   _data_stream_timestamp _index_mode _inference_fields _recovery_source`.split(/\s+/),
)

export interface NameRequest {
  name: string
  /** Where the user chose this name. A name that comes from a column has none, and may be changed. */
  chosenAt?: (string | number)[]
}

/** Hands out the field names of one object, each once. */
export class FieldNames {
  private readonly taken = new Set<string>()

  constructor(private readonly anyName: boolean) {}

  /**
   * Chosen names come first, then columns whose names can stay, so that no legal name is ever displaced by a
   * changed one. `qualifier` tells a column apart from one of the same name in an earlier table.
   */
  assign(requests: readonly NameRequest[], qualifier?: string): string[] {
    const names = requests.map(({ name, chosenAt }) => (chosenAt ? this.claimChosen(name, chosenAt) : undefined))
    requests.forEach(({ name }, at) => {
      if (this.legal(name, at) === name && !this.taken.has(name)) names[at] ??= this.claim(name)
    })
    return requests.map(({ name }, at) => {
      const wanted = qualifier !== undefined && this.taken.has(name) ? `${qualifier}_${name}` : name
      return names[at] ?? this.claim(this.legal(wanted, at))
    })
  }

  private legal(name: string, at: number): string {
    if (name.trim() === '') return `column_${at + 1}`
    if (this.anyName) return name
    const undotted = name.replaceAll('.', '_')
    return RESERVED.has(undotted) ? `${undotted}_` : undotted
  }

  private claim(wanted: string): string {
    let name = wanted
    for (let count = 2; this.taken.has(name); count++) name = `${wanted}_${count}`
    this.taken.add(name)
    return name
  }

  private claimChosen(name: string, path: (string | number)[]): string {
    const refuse = (message: string): RuleError => new RuleError(message, 'Choose another name.').at(...path)
    if (this.taken.has(name)) throw refuse(`Two fields are named "${name}".`)
    if (!this.anyName && (RESERVED.has(name) || name.split('.').some((part) => part.trim() === ''))) {
      throw refuse(`The index does not allow a field named "${name}".`)
    }
    return this.claim(name)
  }
}
