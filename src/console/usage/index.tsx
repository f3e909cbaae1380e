import './usage.css'
import { useQuery } from '@tanstack/react-query'
import { Link, useSearchParams } from 'wouter'
import { addDays, isDay, today } from '../days.ts'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { UrlField, UrlSelect } from '../ui/UrlField.tsx'
import { Chart } from './Chart.tsx'
import { COST, MEASURES, type Measure } from './measures.ts'
import { everyDay, faultOf, type Period, reportQuery, runsOf } from './report.ts'
import { Summary } from './Summary.tsx'
import { Totals } from './Totals.tsx'
import { UsageTable } from './UsageTable.tsx'

const DEFAULT_DAYS = 30
const SHORTCUTS = [7, 30, 90]

export default function Usage() {
  const [params] = useSearchParams()
  const to = params.get('to') || today()
  const from = params.get('from') || (isDay(to) ? addDays(to, 1 - DEFAULT_DAYS) : '')
  const measure = MEASURES.get(params.get('show') ?? '') ?? COST
  const fault = faultOf({ from, to })
  const lastDays = (count: number) =>
    `/usage?${new URLSearchParams({ ...Object.fromEntries(params), from: addDays(today(), 1 - count), to: today() })}`
  return (
    <div className="page">
      <div className="row spread">
        <h1>Usage</h1>
        <div className="row">
          {SHORTCUTS.map((count) => (
            <Link key={count} href={lastDays(count)} className="button" aria-label={`Last ${count} days`}>
              {count} days
            </Link>
          ))}
        </div>
      </div>
      <div className="usage-fields">
        <UrlField name="from" label="From (UTC)" type="date" toField={(value) => value || from} />
        <UrlField name="to" label="To (UTC)" type="date" toField={(value) => value || to} />
        <UrlSelect name="show" label="Show">
          {[...MEASURES].map(([name, each]) => (
            <option key={name} value={each === COST ? '' : name}>
              {each.title}
            </option>
          ))}
        </UrlSelect>
      </div>
      {fault ? <ErrorBox error={fault} /> : <Report period={{ from, to }} measure={measure} />}
    </div>
  )
}

function Report({ period, measure }: { period: Period; measure: Measure }) {
  const byDay = useQuery(reportQuery('day', period))
  const byModel = useQuery(reportQuery('model', period))
  const failed = [byDay, byModel].filter(({ error }) => error)
  if (failed[0]) return <ErrorBox error={failed[0].error} onRetry={() => failed.map(({ refetch }) => refetch())} />
  if (!byDay.data || !byModel.data) return <Loading />
  if (byDay.data.length === 0) return <Empty title="No runs in this period">Choose other dates.</Empty>
  const days = everyDay(byDay.data, period)
  return (
    <>
      <Summary days={days} models={byModel.data} />
      <section className="card stack">
        <h2>{measure.title} by day</h2>
        <Chart days={days} measure={measure} />
      </section>
      <Totals period={period} measure={measure} />
      <section className="stack">
        <h2>Days</h2>
        <UsageTable noun="day" items={days.toReversed()} linkTo={(day, more) => runsOf({ from: day, to: day }, more)} />
      </section>
    </>
  )
}
