/** Jobs as LTS users write them: with comments and trailing commas. */
export const hbaseJob = (from: string, table: string): string => `{
  "reader": {
    "querySql": [ // One reader for each statement.
      "select id, title, content from ${from} where id < 8",
      "select id, title, content from ${from} where id >= 8"
    ]
  },
  "writer": {
    "columns": [
      { "name": "f1:col1", "value": "{{ concat(title, id) }}" }, // An expression.
      { "name": "f1:col2", "value": "content", "type": "string" },
      { "name": "f1:*", }
    ],
    "rowkey": { "value": "{{ concat('idg', id) }}" },
    "tableName": "default:${table}"
  }
}`

export const job = (writer: object, from = 'db.t'): string =>
  JSON.stringify({ reader: { querySql: [`select * from ${from}`] }, writer })
