import { MillraceError, problem, type Problem } from '../../errors'
import type { Judge } from '../../model/judge'
import type { Write, WriteFailure } from '../../model/target'

/** A write, with its place in the batch. */
export type NumberedWrite = Write & { at: number }

/** A document that its table cannot hold. */
export class RefusedDocument extends MillraceError {
  constructor(message: string, code: 'document-refused' | 'too-large' = 'document-refused') {
    super(code, message)
  }
}

/** Encodes each write, and lists those that `encode` refuses as failures. */
export function encodeEach<Encoded>(
  writes: readonly NumberedWrite[],
  failures: WriteFailure[],
  encode: (write: NumberedWrite) => Encoded,
): Encoded[] {
  const encoded: Encoded[] = []
  for (const write of writes) {
    try {
      encoded.push(encode(write))
    } catch (error) {
      if (!(error instanceof RefusedDocument)) throw error
      failures.push({ ...problem(error.code, error.message), at: write.at })
    }
  }
  return encoded
}

/** These servers refuse a batch as a whole, so a refused one is halved until the rows at fault stand alone. */
export async function sendIsolating<Row extends { at: number }>(
  rows: readonly Row[],
  send: (rows: readonly Row[]) => Promise<Problem | undefined>,
): Promise<WriteFailure[]> {
  const refusal = rows.length > 0 && (await send(rows))
  if (!refusal) return []
  if (rows.length === 1) return [{ ...refusal, at: rows[0]!.at }]
  const half = rows.length >> 1
  return [...(await sendIsolating(rows.slice(0, half), send)), ...(await sendIsolating(rows.slice(half), send))]
}

export function judgeBy(encode: (body: string) => unknown): Judge {
  return (body) => {
    try {
      return void encode(body)
    } catch (error) {
      if (error instanceof RefusedDocument) return error.message
      throw error
    }
  }
}

/** What a document is stored as. One that would be refused is stored as nothing, and so differs from any row. */
export function storedOrSame(body: string, store: (body: string) => string): string {
  try {
    return store(body)
  } catch (error) {
    if (error instanceof RefusedDocument) return body
    throw error
  }
}
