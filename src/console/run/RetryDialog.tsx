import { useState } from 'react'

interface Props {
  unknown: { paths: string[]; omitted: number }
  onRetry: (resendUnknown: boolean) => void
  onClose: () => void
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal()

/** Asks before retrying a run that has calls of unknown outcome. */
export function RetryDialog({ unknown: { paths, omitted }, onRetry, onClose }: Props) {
  const [resendsAll, setResendsAll] = useState(false)
  const count = paths.length + omitted
  return (
    <dialog ref={show} className="card run-dialog" aria-labelledby="retry-title" onClose={onClose}>
      <form method="dialog" className="stack">
        <h2 id="retry-title">
          {count === 1 ? 'This call' : `These ${count.toLocaleString()} calls`} may or may not have taken effect
        </h2>
        <ul className="mono unknown-calls">
          {[...Map.groupBy(paths, (path) => path)].map(([path, { length }]) => (
            <li key={path}>{length > 1 ? `${path} (${length} calls)` : path}</li>
          ))}
          {omitted > 0 && <li>and {omitted.toLocaleString()} more</li>}
        </ul>
        <p className="muted">
          Check what happened first. A retry resends the call that failed the run, and idempotent calls that the failure
          cut off. A call that is resent may act twice.
        </p>
        <label className="row resend-choice">
          <input type="checkbox" checked={resendsAll} onChange={({ target }) => setResendsAll(target.checked)} />
          Also resend every call that the failure cut off
        </label>
        <div className="row">
          <button type="submit" className="primary" onClick={() => onRetry(resendsAll)}>
            Retry run
          </button>
          <button type="submit">Close</button>
        </div>
      </form>
    </dialog>
  )
}
