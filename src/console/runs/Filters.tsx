import { useEffect, useEffectEvent, useState } from 'react'
import { useSearchParams } from 'wouter'
import type { Run } from '../../client/index.ts'

const STATUSES: Run['status'][] = ['queued', 'running', 'waiting', 'compensating', 'completed', 'failed', 'cancelled']
const TYPING_MS = 250

function useFilter(name: string) {
  const [params, setParams] = useSearchParams()
  function set(value: string) {
    const next = new URLSearchParams(params)
    if (value) next.set(name, value)
    else next.delete(name)
    setParams(next, { replace: true })
  }
  return [params.get(name) ?? '', set] as const
}

function TextFilter({ name, label }: { name: string; label: string }) {
  const [value, setValue] = useFilter(name)
  const [typed, setTyped] = useState<string>()
  const apply = useEffectEvent((text: string) => {
    setValue(text)
    // Keep newer text, which may not have rendered yet.
    setTyped((latest) => (latest === text ? undefined : latest))
  })
  useEffect(() => {
    if (typed === undefined) return
    const timer = setTimeout(() => apply(typed), TYPING_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return (
    <label className="field">
      {label}
      <input type="search" placeholder="Any" value={typed ?? value} onChange={({ target }) => setTyped(target.value)} />
    </label>
  )
}

export function Filters() {
  const [status, setStatus] = useFilter('status')
  return (
    <search className="run-filters">
      <label className="field">
        Status
        <select value={status} onChange={({ target }) => setStatus(target.value)}>
          <option value="">Any</option>
          {STATUSES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <TextFilter name="workflow" label="Workflow" />
      <TextFilter name="conversation_id" label="Conversation" />
    </search>
  )
}
