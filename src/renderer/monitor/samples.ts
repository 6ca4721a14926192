export interface Sample {
  at: number
  rate: number
  lagMs?: number
}

export const WINDOW_MS = 600_000
const GAP_MS = 5000

/** Seconds and values, as uPlot takes them. The line breaks where the task did not report. */
export function seriesOf(samples: Sample[], key: 'rate' | 'lagMs'): [number[], (number | null)[]] {
  const times: number[] = []
  const values: (number | null)[] = []
  samples.forEach((sample, at) => {
    const previous = samples[at - 1]
    if (previous && sample.at - previous.at > GAP_MS) {
      times.push((previous.at + 1) / 1000)
      values.push(null)
    }
    times.push(sample.at / 1000)
    values.push(sample[key] ?? null)
  })
  return [times, values]
}
