export type JsonObject = Record<string, unknown>

export interface JsonFault {
  message: string
  offset?: number
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Reads the text of an editor that holds one JSON object. */
export function parseObject(json: string): { value?: JsonObject; fault?: JsonFault } {
  try {
    const value: unknown = JSON.parse(json)
    if (!isObject(value)) throw new Error('This must be a JSON object.')
    return { value }
  } catch (error) {
    const { message } = error as Error
    const [, what, offset] = /^(.*?) in JSON at position (\d+)/.exec(message) ?? []
    const fault = {
      message: `${what ? `${what}.` : message} It is not saved yet.`,
      offset: offset ? +offset : undefined,
    }
    return { fault }
  }
}
