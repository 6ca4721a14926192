import protobuf from 'protobufjs'

/** The part of Avatica's protocol that Millrace speaks. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Wire { string name = 1; bytes wrapped = 2; }
  message Value {
    uint32 type = 1; bool bool = 2; string string = 3; sint64 number = 4; bytes bytes = 5; double double = 6;
    bool null = 7;
  }
  message Cell { Value scalar = 4; }
  message Row { repeated Cell cells = 1; }
  message Frame { bool done = 2; repeated Row rows = 3; }
  message Handle { string connection = 1; uint32 id = 2; bytes signature = 3; }
  message Result { Frame frame = 5; }
  message Properties { bool dirty = 1; bool autoCommit = 2; bool hasAutoCommit = 7; }

  message OpenConnectionRequest { string connection = 1; map<string, string> info = 2; }
  message OpenConnectionResponse {}
  message CloseConnectionRequest { string connection = 1; }
  message CloseConnectionResponse {}
  message ConnectionSyncRequest { string connection = 1; Properties properties = 2; }
  message ConnectionSyncResponse {}
  message PrepareRequest { string connection = 1; string sql = 2; int64 maxRows = 4; }
  message PrepareResponse { Handle statement = 1; }
  message CloseStatementRequest { string connection = 1; uint32 statement = 2; }
  message CloseStatementResponse {}
  message ExecuteRequest {
    Handle statement = 1; repeated bytes values = 2; uint64 oldFrameRows = 3; bool hasValues = 4; int32 frameRows = 5;
  }
  message ExecuteResponse { repeated Result results = 1; bool missingStatement = 2; }
  message FetchRequest { string connection = 1; uint32 statement = 2; uint64 offset = 3; int32 frameRows = 5; }
  message FetchResponse { Frame frame = 1; bool missingStatement = 2; bool missingResults = 3; }
  message ExecuteBatchRequest { string connection = 1; uint32 statement = 2; repeated bytes rows = 3; }
  message ExecuteBatchResponse { repeated uint64 counts = 3; }
  message DatabasePropertyRequest { string connection = 1; }
  message PropertyName { string name = 1; }
  message Property { PropertyName key = 1; Value value = 2; }
  message DatabasePropertyResponse { repeated Property properties = 1; }
  message ErrorResponse { repeated string exceptions = 1; string message = 2; uint32 code = 4; }
`)

/** A value as it is read. The field that holds it depends on `type`; the others have their defaults. */
export interface WireValue {
  type: number
  bool: boolean
  string: string
  number: { toString(): string }
  bytes: Uint8Array
  double: number
  null: boolean
}

export interface Frame {
  done: boolean
  rows: { cells: { scalar: WireValue }[] }[]
}

export interface Handle {
  id: number
}

export interface Responses {
  OpenConnection: object
  CloseConnection: object
  ConnectionSync: object
  Prepare: { statement: Handle }
  CloseStatement: object
  Execute: { results: { frame: Frame | null }[]; missingStatement: boolean }
  Fetch: { frame: Frame | null; missingStatement: boolean; missingResults: boolean }
  ExecuteBatch: { counts: { toString(): string }[] }
  DatabaseProperty: { properties: { key: { name: string }; value: WireValue }[] }
}

export interface ServerFault {
  exceptions: string[]
  message: string
  code: number
}

export const CONTENT_TYPE = 'application/x-google-protobuf'
const PACKAGE = 'org.apache.calcite.avatica.proto'
const wire = root.lookupType('Wire')

export function encodeRequest(call: keyof Responses, request: object): Uint8Array {
  const wrapped = root.lookupType(`${call}Request`).encode(request).finish()
  return wire.encode({ name: `${PACKAGE}.Requests$${call}Request`, wrapped }).finish()
}

/** Undefined if the bytes are not Avatica's. */
export function decodeResponse<Call extends keyof Responses>(
  call: Call,
  bytes: Uint8Array,
): { response: Responses[Call] } | { fault: ServerFault } | undefined {
  try {
    const { name, wrapped } = wire.decode(bytes) as unknown as { name: string; wrapped: Uint8Array }
    const read = (type: string): unknown => root.lookupType(type).decode(wrapped)
    if (name === `${PACKAGE}.Responses$ErrorResponse`) return { fault: read('ErrorResponse') as ServerFault }
    if (name === `${PACKAGE}.Responses$${call}Response`) return { response: read(`${call}Response`) as Responses[Call] }
  } catch {
    // A proxy's error page, or another protocol.
  }
  return undefined
}

/** How a parameter travels. Integers go as `long` whatever their column, since narrower forms wrap silently. */
export type Binding = 'boolean' | 'long' | 'double' | 'decimal' | 'string' | 'bytes'

export type BoundParameter = readonly [binding: Binding, text: string | null]

const TYPE = { boolean: 8, long: 13, double: 15, bytes: 20, string: 21, null: 24, decimal: 26 }
const TAG = { type: 8, bool: 16, string: 26, number: 32, bytes: 42, double: 49, null: 56, member: 10 }

function writeValue(out: protobuf.Writer, binding: Binding, text: string | null): protobuf.Writer {
  if (text === null) return out.uint32(TAG.type).uint32(TYPE.null).uint32(TAG.null).bool(true)
  out.uint32(TAG.type).uint32(TYPE[binding])
  switch (binding) {
    case 'boolean':
      return out.uint32(TAG.bool).bool(text === 'true')
    case 'long':
      return out.uint32(TAG.number).sint64(text.length < 16 ? Number(text) : text)
    case 'double':
      return out.uint32(TAG.double).double(Number(text))
    case 'bytes':
      return out.uint32(TAG.bytes).bytes(Buffer.from(text, 'base64'))
    default:
      return out.uint32(TAG.string).string(text)
  }
}

export function encodeValue([binding, text]: BoundParameter): Uint8Array {
  return writeValue(protobuf.Writer.create(), binding, text).finish()
}

const rowWriter = protobuf.Writer.create()

/** One row of an `ExecuteBatch`. Written field by field, since this runs for every row of a load. */
export function encodeRow(bindings: readonly Binding[], texts: readonly (string | null)[]): Uint8Array {
  rowWriter.reset()
  for (let i = 0; i < texts.length; i++) {
    writeValue(rowWriter.uint32(TAG.member).fork(), bindings[i]!, texts[i] ?? null).ldelim()
  }
  return rowWriter.finish()
}

/** Numbers as their digits, bytes as base64. */
export function textOf(value: WireValue): string | null {
  if (value.null || value.type === TYPE.null) return null
  switch (value.type) {
    case 0:
    case TYPE.boolean:
      return String(value.bool)
    case 6:
    case 14: {
      // A float travels as its bits.
      const bits = Buffer.alloc(4)
      bits.writeInt32BE(Number(value.number.toString()))
      return String(bits.readFloatBE())
    }
    case 7:
    case TYPE.double:
      return String(value.double)
    case TYPE.bytes:
      return Buffer.from(value.bytes).toString('base64')
    case TYPE.string:
    case TYPE.decimal:
      return value.string
    default:
      return value.number.toString()
  }
}
