import { useQuery } from '@tanstack/react-query'
import { memo, useState } from 'react'
import { Link } from 'wouter'
import { stringifyJson } from '../../base/json-text.ts'
import { runPath } from '../addresses.ts'
import { api } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { JsonView } from '../ui/JsonView.tsx'
import { Time } from '../ui/Time.tsx'
import type { Wait } from './waits.ts'

const SUMMARY_LENGTH = 300

/** The input is read after the card is shown, so it takes one line until it is opened. */
function RunInput({ runId }: { runId: string }) {
  const [isOpen, setOpen] = useState(false)
  const { data, error, refetch } = useQuery({
    queryKey: ['run-input', runId],
    queryFn: async () => (await api.runs.get(runId)).input,
    staleTime: Infinity,
  })
  const summary = data === undefined ? (error ? 'cannot be read' : '…') : stringifyJson(data).slice(0, SUMMARY_LENGTH)
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="clip">
        Run’s input <code>{summary}</code>
      </summary>
      {isOpen && (data === undefined ? <ErrorBox error={error} onRetry={refetch} /> : <JsonView value={data} />)}
    </details>
  )
}

/** Which run a request is of. It is drawn once, since a time that gained its date at midnight could add a line. */
export const About = memo(function About({
  wait: { run_id, workflow, user_id, labels = {}, opened_at },
}: {
  wait: Wait
}) {
  return (
    <header className="inbox-about">
      <div className="row">
        <h2>{workflow}</h2>
        <Link href={runPath(run_id)} className="mono clip inbox-run" title={run_id}>
          {run_id}
        </Link>
        {user_id !== null && <span>User {user_id}</span>}
        {opened_at && (
          <span>
            since <Time value={opened_at} />
          </span>
        )}
        {Object.entries(labels).map(([name, value]) => (
          <span key={name} className="badge">
            {name}: {value}
          </span>
        ))}
      </div>
      <RunInput runId={run_id} />
    </header>
  )
})
