import { escapeUTF8 } from 'entities'
import type { IndexVerdict, Report } from '../api/verification'
import { keptNoteOf, KINDS, repairStatementOf, titleOf, unsearchableLinesOf } from '../summaries/verification'

/** Markup that is safe as it stands. Anything else that goes into a template is escaped. */
class Markup {
  constructor(readonly text: string) {}
}

type HtmlPart = Markup | string | number | undefined | false | HtmlPart[]

function markup(strings: TemplateStringsArray, ...parts: HtmlPart[]): Markup {
  const render = (part: HtmlPart): string => {
    if (Array.isArray(part)) return part.map(render).join('')
    if (part === undefined || part === false) return ''
    return part instanceof Markup ? part.text : escapeUTF8(String(part))
  }
  return new Markup(strings.reduce((text, next, at) => text + render(parts[at - 1]) + next))
}

const STYLE = markup`
:root { color-scheme: light dark; --line: #8884; --muted: light-dark(#59636e, #9aa4af);
  --ok: light-dark(#11703a, #5fd08a); --bad: light-dark(#b3261e, #ff8f87) }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 1080px; margin: 40px auto; padding: 0 24px }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 16px; margin: 32px 0 8px }
p { margin: 4px 0; color: var(--muted) } code { font: 12.5px ui-monospace, monospace; overflow-wrap: anywhere }
table { width: 100%; border-collapse: collapse } th { color: var(--muted); font-weight: 500; font-size: 12px }
th, td { text-align: left; vertical-align: top; padding: 6px 16px 6px 0; border-bottom: 1px solid var(--line) }
.n { text-align: right; font-variant-numeric: tabular-nums } .ok { color: var(--ok) } .bad { color: var(--bad) }`

const OUTCOMES: Record<IndexVerdict['outcome'], Markup> = {
  agree: markup`<span class="ok">Agree</span>`,
  changing: markup`<span class="ok">Agree, while changing</span>`,
  differ: markup`<span class="bad">Differ</span>`,
  failed: markup`<span class="bad">Not checked</span>`,
  pending: markup`Not reached`,
}

const code = (text: string | undefined): Markup => markup`<code>${text}</code>`
const number = (value: number | undefined): string =>
  value === undefined ? '' : Number.isNaN(value) ? '•••' : value.toLocaleString('en', { maximumFractionDigits: 6 })

/** A heading that starts with # marks a column of numbers. An empty section is left out. */
function section(title: string, headings: string[], rows: HtmlPart[][], note?: HtmlPart): HtmlPart {
  const kind = (at: number): string => (headings[at]?.startsWith('#') ? 'n' : '')
  const head = headings.map((text, at) => markup`<th scope="col" class="${kind(at)}">${text.replace('#', '')}</th>`)
  const body = rows.map(
    (row) => markup`<tr>${row.map((cell, at) => markup`<td class="${kind(at)}">${cell}</td>`)}</tr>\n`,
  )
  return rows.length > 0 && markup`<h2>${title}</h2>${note}<table><tr>${head}</tr>\n${body}</table>\n`
}

/** One file that needs nothing else, and runs no script. */
export function renderHtml(report: Report): string {
  const { indices, differences, differencesTotal, rejectedRows } = report
  const time = (ms: number | undefined): string =>
    ms ? `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC` : ''
  const listed = (shown: number, total: number): HtmlPart =>
    shown < total && markup`<p>The first ${number(shown)} of ${number(total)}.</p>`
  const facts: HtmlPart[][] = [
    ['Task', markup`${report.task}, hash ${code(report.taskHash)}`],
    ['Coverage', [report.summary.coverage, report.masked && ' Values are masked.']],
    ['Time', `${time(report.startedAt)} to ${time(report.endedAt)}`],
    ['Repaired', [number(report.repaired), report.lastRepair && markup`<p>${repairStatementOf(report)}</p>`]],
    ['To repeat it', code(report.command)],
  ]
  const verdicts = indices.map((one) => [
    [
      one.standby ? [code(one.standby), ', the standby of ', code(one.index)] : code(one.index),
      [one.tables.join(', '), one.confidence, one.problem?.message, keptNoteOf(one), ...unsearchableLinesOf(one)].map(
        (line) => !!line && markup`<p>${line}</p>`,
      ),
    ],
    OUTCOMES[one.outcome],
    ...[one.sourceCount, one.targetCount, one.compared, ...KINDS.map((kind) => one[kind])].map(number),
  ])
  const wrong = differences.flatMap(({ kind, repaired, index, id, key, fields, routing, reason }) =>
    (fields ?? [undefined]).map((field) => [
      repaired ? markup`<span class="ok">${kind}, repaired</span>` : markup`<span class="bad">${kind}</span>`,
      ...[index, id, key, field?.path, field?.expected, field?.found].map(code),
      [routing !== undefined && ['Routing ', code(routing), '. '], reason?.message],
    ]),
  )
  const ranges = indices.flatMap(({ ranges: own = [] }) =>
    own.map((one) => [one.table, code(one.from), code(one.to), number(one.source), number(one.target)]),
  )
  const totals = indices.flatMap(({ index, totals: own = [] }) =>
    own.map((one) => [
      code(index),
      code(one.field),
      one.measure,
      number(one.source),
      number(one.target),
      OUTCOMES[one.agree ? 'agree' : 'differ'],
    ]),
  )
  const rejects = rejectedRows.map((one) => [code(one.index), one.table, code(one.key), one.message])
  const servers = report.servers.map((one) => [one.name, `${one.product} ${one.version}`, code(one.position)])

  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Verification of ${report.task}</title><style>${STYLE}</style></head>
<body><main><h1 class="${report.summary.tone === 'ok' ? 'ok' : 'bad'}">${titleOf(report)}</h1><p>Millrace verification ${report.id}. ${report.problem?.message}</p>
<table>${facts.map(([name, value]) => markup`<tr><th scope="row">${name}</th><td>${value}</td></tr>`)}</table>
${[
  section(
    'Indices',
    [
      'Index',
      'Result',
      '#Source',
      '#Target',
      '#Compared',
      '#Missing',
      '#Different',
      '#Extra',
      '#Misrouted',
      '#Rejected',
      '#Unverified',
    ],
    verdicts,
  ),
  section(
    'Differences',
    ['Kind', 'Index', 'Id', 'Key', 'Field', 'Expected', 'Found', 'Note'],
    wrong,
    listed(differences.length, differencesTotal),
  ),
  section('Key ranges whose counts differ', ['Table', 'From', 'To', '#Source', '#Target'], ranges),
  section('Rejects', ['Index', 'Table', 'Key', 'Reason'], rejects, listed(rejectedRows.length, report.rejects)),
  section('Servers', ['Name', 'Version', 'Position at the start'], servers),
  section(
    'Totals',
    ['Index', 'Field', 'Measure', '#Source', '#Target', 'Result'],
    totals,
    markup`<p>Each server worked out its own figure. Dates are in milliseconds since 1970.</p>`,
  ),
]}</main></body></html>
`.text
}
