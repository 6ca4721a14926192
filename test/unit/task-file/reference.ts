import { z } from 'zod'
import { fileSchema } from '../../../src/engine/task/file'

type Schema = z.core.$ZodType

interface Section {
  title: string
  shape: Record<string, Schema>
}

const unwrap = (schema: Schema): Schema =>
  schema instanceof z.ZodOptional || schema instanceof z.ZodLazy ? unwrap(schema.unwrap()) : schema

function describe(schema: Schema): string {
  const own = z.globalRegistry.get(schema)?.description
  return own ?? (schema instanceof z.ZodOptional ? describe(schema.unwrap()) : '')
}

/** A Markdown table for each block of keys in the schema. A block that occurs in several places is listed once. */
export function keyReference(): string {
  const sections: Section[] = [{ title: 'task', shape: fileSchema.shape }]

  function link(title: string, shape: Section['shape']): string {
    let section = sections.find((known) => known.shape === shape)
    if (!section) sections.push((section = { title, shape }))
    return `[${section.title}](#${section.title.replaceAll(' ', '-')})`
  }

  function typeOf(wrapped: Schema, key: string): string {
    const schema = unwrap(wrapped)
    const singular = key.replace(/s$/, '')
    if (schema instanceof z.ZodObject) return link(key, schema.shape)
    if (schema instanceof z.ZodArray) return `list of ${typeOf(schema.element, singular)}`
    if (schema instanceof z.ZodRecord) return `names to ${typeOf(schema.valueType, singular)}`
    if (schema instanceof z.ZodDiscriminatedUnion) {
      const kinds = schema.options as z.ZodObject<{ kind: z.ZodLiteral<string> }>[]
      return kinds.map(({ shape }) => link(`${shape.kind.value} ${key}`, shape)).join(', ')
    }
    if (schema instanceof z.ZodUnion) {
      return schema.options.length > 2 ? 'any value' : schema.options.map((option) => typeOf(option, key)).join(' or ')
    }
    if (schema instanceof z.ZodEnum) return schema.options.map((option) => `\`${option}\``).join(', ')
    if (schema instanceof z.ZodLiteral) return `\`${String(schema.value)}\``
    return { string: 'text', boolean: 'true or false' }[schema._zod.def.type as string] ?? schema._zod.def.type
  }

  const parts: string[] = []
  for (const { title, shape } of sections) {
    const rows = Object.entries(shape).map(([key, schema]) => {
      const required = schema instanceof z.ZodOptional ? '' : ' (required)'
      return `| \`${key}\`${required} | ${typeOf(schema, key)} | ${describe(schema).replace(/[|*_<]/g, '\\$&')} |`
    })
    parts.push([`### ${title}`, '', '| Key | Value | Meaning |', '|---|---|---|', ...rows].join('\n'))
  }
  return `${parts.join('\n\n')}\n`
}
