import { useEffect, useState } from 'react'

const REFRESH_MS = 1_000

export function Staff({ rondo }) {
  const [requests, setRequests] = useState([])
  const [problem, setProblem] = useState('')

  useEffect(() => {
    const refresh = () =>
      rondo.requests.list().then(
        ({ items }) => setRequests(items),
        () => {},
      )
    const timer = setInterval(refresh, REFRESH_MS)
    refresh()
    return () => clearInterval(timer)
  }, [rondo])

  const decide = ({ run_id, id }, approved) =>
    rondo.runs.answer(run_id, id, approved).then(
      () => setProblem(''),
      (error) => setProblem(error.message),
    )

  return (
    <>
      <h1>Refunds to approve</h1>
      {requests.length === 0 && <p>Nothing is waiting.</p>}
      {requests.map((request) => (
        <article key={`${request.run_id} ${request.id}`}>
          <p>
            {request.truncated
              ? 'This request is too long to show.'
              : `Refund ${request.tool.input.amount} for order ${request.tool.input.order} to ${request.user_id}?`}
          </p>
          <button type="button" disabled={request.truncated} onClick={() => decide(request, true)}>
            Approve
          </button>{' '}
          <button type="button" onClick={() => decide(request, false)}>
            Decline
          </button>
        </article>
      ))}
      {problem && <p role="alert">{problem}</p>}
    </>
  )
}
