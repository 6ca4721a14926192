import type { Holding, TargetSpec } from '../../engine/api'
import { targetCan } from '../engine-client/capabilities'

const words = (text: string): string[] => text.split(' ')

/** Suggestions only: any word that the server knows can be typed, and the engine says whether it fits. */
export const FIELD_TYPES: Record<TargetSpec['kind'], string[]> = {
  elasticsearch: words(
    'keyword text search_as_you_type wildcard long integer short byte unsigned_long double float scaled_float ' +
      'boolean date date_nanos ip binary geo_point geo_shape object completion',
  ),
  hbase: words('string binary boolean byte short int long float double decimal date'),
  phoenix: words('VARCHAR INTEGER BIGINT SMALLINT TINYINT DECIMAL FLOAT DOUBLE BOOLEAN DATE TIME TIMESTAMP VARBINARY'),
}

export const HOLDINGS: Record<Holding, string> = {
  objects: 'Objects',
  text: 'Text or lists of text',
  numbers: 'Numbers or lists of them',
  mixed: 'Objects and other values',
  large: 'Mixed values, some very long',
  degrees: 'Longitude and latitude',
  planar: 'Other coordinates',
}

export const LEAN_GIVES_UP =
  'exact matches and sorting on most text, word search in ENUM and SET, and search in JSON and BLOBs'

export const ANALYZERS = words('standard simple whitespace keyword stop pattern fingerprint english french german cjk')
export const TOKENIZERS = words('standard whitespace keyword letter uax_url_email path_hierarchy ngram edge_ngram')
export const TOKEN_FILTERS = words('lowercase asciifolding stop porter_stem trim unique shingle word_delimiter_graph')
export const DATE_FORMATS = [
  'epoch_millis',
  'epoch_second',
  'yyyy-MM-dd HH:mm:ss',
  "yyyy-MM-dd'T'HH:mm:ssXXX",
  'yyyy-MM-dd',
]
export const TIME_ZONES = ['UTC', ...Intl.supportedValuesOf('timeZone').filter((zone) => zone !== 'UTC')]

/** What the target calls the thing that a rule writes to. */
export function indexNoun(kind: TargetSpec['kind'] | undefined): [one: string, many: string] {
  return kind && !targetCan({ kind }).search ? ['target table', 'target tables'] : ['index', 'indices']
}
