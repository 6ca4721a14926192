import { figure, type Result } from './bench'

const PATHS = ['Load, narrow', 'Backlog, distinct rows', 'Backlog, 1,000 hot rows']
const WIDTH = 760
const LABELS = 190
const LINE = 24

/** Bars for the main paths: Millrace beside all that was measured with it. Each path has its own scale. */
export function chart(results: Result[]) {
  const marks: string[] = []
  let y = 8
  for (const path of PATHS) {
    const own = results.filter(({ name }) => name === path)
    if (!own[0]) continue
    const bars = [{ name: 'Millrace', value: own[0].value }, ...own.flatMap(({ against }) => against ?? [])]
    const scale = (WIDTH - LABELS - 80) / Math.max(...bars.map(({ value }) => value))
    marks.push(`<text x="16" y="${(y += LINE)}" font-weight="600">${path} (${own[0].unit})</text>`)
    for (const { name, value } of bars) {
      const width = Math.round(value * scale)
      const fill = name === 'Millrace' ? '#0f766e' : name.startsWith('ceiling') ? '#d5dae0' : '#8b949e'
      y += LINE
      marks.push(
        `<text x="${LABELS - 10}" y="${y}" text-anchor="end">${name}</text>`,
        `<rect x="${LABELS}" y="${y - 13}" width="${width}" height="17" rx="2" fill="${fill}"/>`,
        `<text x="${LABELS + width + 8}" y="${y}">${figure(value)}</text>`,
      )
    }
    y += LINE / 2
  }
  const frame = `xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + 8}" width="${WIDTH}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328"`
  return `<svg ${frame}>\n<rect width="100%" height="100%" rx="6" fill="#fff"/>\n${marks.join('\n')}\n</svg>\n`
}
