import { useMutation } from '@tanstack/react-query'
import { useState } from 'react'
import { api, apiKey } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'

export function KeyPrompt({ reason, onAccepted }: { reason: string; onAccepted: () => void }) {
  const [key, setKey] = useState('')
  const check = useMutation({
    mutationFn() {
      if (!/^[ -~]+$/.test(key.trim())) throw new Error('An API key has only printable ASCII characters.')
      apiKey.set(key.trim())
      return api.caller.get()
    },
    onSuccess: onAccepted,
    onError: () => apiKey.set(undefined),
  })
  return (
    <form
      className="card stack key-prompt"
      onSubmit={(event) => {
        event.preventDefault()
        check.mutate()
      }}
    >
      <h1>Enter an API key</h1>
      <p className="muted">
        Use one from this Worker’s <code>API_KEYS</code>. It is kept in this tab only.
      </p>
      <label className="field">
        API key
        <input
          ref={focus}
          type="password"
          autoComplete="off"
          required
          value={key}
          onChange={(event) => setKey(event.target.value)}
        />
      </label>
      {check.error ? <ErrorBox error={check.error} /> : <p className="muted small">The server said: {reason}</p>}
      <button type="submit" className="primary" disabled={check.isPending}>
        Continue
      </button>
    </form>
  )
}

const focus = (input: HTMLInputElement | null) => input?.focus()
