import { Link } from 'wouter'
import { runPath } from '../addresses.ts'
import { StatusBadge } from '../ui/StatusBadge.tsx'
import { formatDuration, Time } from '../ui/Time.tsx'
import type { Row } from './rows.ts'
import type { Selection } from './selection.ts'

// The part of an id that tells runs apart.
const shortId = (id: string) => `${id.slice(0, 12)}…`

export function RunTable({ rows, selection }: { rows: Row[]; selection: Selection }) {
  const { ticked, has, tick } = selection
  const isEvery = ticked.length === rows.length
  const toggle = (row: Row) => tick(has(row.id) ? ticked.filter(({ id }) => id !== row.id) : [...ticked, row])
  return (
    <table className="run-table">
      <thead>
        <tr>
          <th className="run-table-tick">
            <Tick label="Select every run shown" isOn={isEvery} onChange={() => tick(isEvery ? [] : rows)} />
          </th>
          <th>Run</th>
          <th className="run-table-status">Status</th>
          <th className="run-table-user wide-only">User and conversation</th>
          <th className="run-table-time wide-only">Started</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <RunRow key={row.id} row={row} isTicked={has(row.id)} onToggle={() => toggle(row)} />
        ))}
      </tbody>
    </table>
  )
}

function Tick({ label, isOn, onChange }: { label: string; isOn: boolean; onChange: () => void }) {
  return (
    <label>
      <input type="checkbox" aria-label={label} checked={isOn} onChange={onChange} />
    </label>
  )
}

function RunRow({ row, isTicked, onToggle }: { row: Row; isTicked: boolean; onToggle: () => void }) {
  const { id, workflow, user_id, error_code, created_at, ended_at, labels = {} } = row
  return (
    <tr>
      <td className="run-table-tick">
        <Tick label={`Select ${workflow} ${shortId(id)}`} isOn={isTicked} onChange={onToggle} />
      </td>
      <td>
        <div className="clip">
          <Link href={runPath(id)}>{workflow}</Link> <span className="mono muted wide-only">{shortId(id)}</span>
        </div>
        <div className="run-facts small muted">
          <span className="run-narrow-only">
            <Time value={created_at} />
          </span>
          {user_id && <span className="run-narrow-only clip">{user_id}</span>}
          {row.parent_id && <span className="badge run-child">child</span>}
          {Object.entries(labels).map(([name, value]) => (
            <span key={name} className="badge clip">
              {name}:{value}
            </span>
          ))}
        </div>
      </td>
      <td>
        <StatusBadge status={row.isGone ? 'removed' : row.status} />
        <div className="run-note clip mono muted">{error_code}</div>
      </td>
      <td className="wide-only">
        <div className="run-note clip">{user_id}</div>
        <div className="run-note clip mono muted">{row.conversation_id}</div>
      </td>
      <td className="wide-only">
        <div className="run-note clip">
          <Time value={created_at} />
        </div>
        <div className="run-note clip small muted">
          {ended_at && `took ${formatDuration(Date.parse(ended_at) - Date.parse(created_at))}`}
        </div>
      </td>
    </tr>
  )
}
