import { z } from 'zod'
import { fileSchema } from './file'

/** The task file's JSON Schema, for editors. */
export function jsonSchema(): z.core.JSONSchema.BaseSchema {
  const { $schema, ...rest } = z.toJSONSchema(fileSchema, { target: 'draft-7' })
  return { $schema, title: 'Millrace task', ...rest }
}
