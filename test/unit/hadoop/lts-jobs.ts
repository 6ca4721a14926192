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

export const phoenixJob = (from: string, table: string): string => {
  const select = `select id, title, ts, datetime, date, time, b, f, d from ${from}`
  const others = ['ts', 'datetime', 'date', 'time', 'b', 'f', 'd'].map((name) => ({ name }))
  const columns = [{ isPk: true, name: 'id' }, { name: 'heading', value: 'title' }, ...others]
  const querySql = [`${select} where id < 8`, `${select} where id >= 8`]
  return JSON.stringify({ reader: { querySql }, writer: { columns, tableName: table } }, null, 2)
}

export const job = (writer: object): string => JSON.stringify({ reader: { querySql: ['select * from db.t'] }, writer })
