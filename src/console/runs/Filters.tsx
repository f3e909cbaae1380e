import { useState } from 'react'
import { Link, useSearchParams } from 'wouter'
import type { Run } from '../../client/index.ts'
import { addDays, isDay } from '../days.ts'
import { UrlField, UrlSelect } from '../ui/UrlField.tsx'

const STATUSES: Run['status'][] = ['queued', 'running', 'waiting', 'compensating', 'completed', 'failed', 'cancelled']

/** `shift` is how many days the address's date is ahead of the one shown. A link may give a time, which is shown as text. */
function DayFilter({ name, label, shift }: { name: string; label: string; shift: number }) {
  const value = useSearchParams()[0].get(name)
  const moved = (count: number) => (text: string) => (isDay(text) ? addDays(text, count) : text)
  const type = !value || isDay(value) ? 'date' : 'search'
  return <UrlField {...{ name, label, type }} toField={moved(-shift)} toUrl={moved(shift)} />
}

export function Filters() {
  const [params] = useSearchParams()
  const moreSet = [...params].filter(([name, value]) => value && name !== 'q' && name !== 'status').length
  const [startsOpen] = useState(() => moreSet > 0 || matchMedia('(min-width: 721px)').matches)
  const [wantedLabels, setWantedLabels] = useState(1)
  const labels = Math.max(wantedLabels, params.getAll('label').length)
  return (
    <search className="stack">
      <div className="run-search">
        <UrlField name="q" label="Search" placeholder="Id, user or label value" />
        <UrlSelect name="status" label="Status">
          <option value="">Any</option>
          {STATUSES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </UrlSelect>
        <Link href="/runs" className="button" aria-label="Clear the search">
          Clear
        </Link>
      </div>
      <details open={startsOpen}>
        <summary>More filters{moreSet > 0 && ` (${moreSet} set)`}</summary>
        <div className="run-filters">
          <UrlField name="workflow" label="Workflow" />
          <UrlField name="user_id" label="User" />
          <UrlField name="error_code" label="Error code" />
          <DayFilter name="created_after" label="From (UTC)" shift={0} />
          <DayFilter name="created_before" label="To (UTC)" shift={1} />
          <UrlField name="conversation_id" label="Conversation" />
          <UrlField name="parent_id" label="Parent run" />
          {Array.from({ length: labels }, (_, index) => (index ? `Label ${index + 1}` : 'Label')).map(
            (label, index) => (
              <UrlField key={label} name="label" index={index} label={label} placeholder="name:value" />
            ),
          )}
          <button type="button" className="link" onClick={() => setWantedLabels(labels + 1)}>
            Add a label
          </button>
        </div>
      </details>
    </search>
  )
}
