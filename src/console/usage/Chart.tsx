import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from 'recharts'
import type { UsageItem } from '../../client/index.ts'
import { type Measure, written } from './measures.ts'

const shortDay = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' })
const TICK = { fill: 'var(--muted)', fontSize: 12 }

/** Only a picture. Keyboards and screen readers have the table of days. */
export function Chart({ days, measure }: { days: UsageItem[]; measure: Measure }) {
  const highest = Math.max(0, ...days.map((day) => measure.of(day) ?? 0))
  // An unknown amount fills its column, since a gap would look like zero.
  const data = days.map((day) => {
    const amount = measure.of(day)
    return { day: day.key, amount, unknown: amount === null ? highest || 1 : null, text: written(measure, day) }
  })
  return (
    <>
      <div
        className="usage-chart"
        role="img"
        aria-label={`${measure.title} by day. The table "By day" has the numbers.`}
      >
        <ResponsiveContainer>
          <BarChart data={data} accessibilityLayer={false}>
            <CartesianGrid vertical={false} stroke="var(--border)" />
            <XAxis
              dataKey="day"
              tick={TICK}
              stroke="var(--border-strong)"
              minTickGap={24}
              tickFormatter={(day) => shortDay.format(new Date(day))}
            />
            <YAxis
              hide={highest === 0}
              width="auto"
              tick={TICK}
              axisLine={false}
              tickLine={false}
              allowDecimals={!data.every(({ amount }) => Number.isInteger(amount ?? 0))}
              tickFormatter={measure.format}
            />
            <Tooltip
              cursor={{ fill: 'var(--surface-2)' }}
              isAnimationActive={false}
              content={({ label }) => (
                <div className="card small usage-tip">
                  {label}: <strong>{data.find(({ day }) => day === label)?.text}</strong>
                </div>
              )}
            />
            <Bar dataKey="amount" stackId="day" fill="var(--accent)" maxBarSize={48} isAnimationActive={false} />
            <Bar
              dataKey="unknown"
              stackId="day"
              className="usage-unknown"
              fill="none"
              stroke="var(--muted)"
              strokeDasharray="3 3"
              maxBarSize={48}
              isAnimationActive={false}
            />
          </BarChart>
        </ResponsiveContainer>
      </div>
      {data.some(({ unknown }) => unknown) && <p className="muted small">A dashed column is a day of unknown cost.</p>}
    </>
  )
}
