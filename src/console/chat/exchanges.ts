import { useEffect, useState } from 'react'
import { messageOf } from '../../base/failure.ts'
import { type IntentRequest, type IntentResult, RondoError } from '../../client/index.ts'
import { api } from '../api.ts'
import { newId } from '../once.ts'
import { rememberChat, savedExchanges } from './saved.ts'

/** An intent and what came of it. It is under way while it has neither a `result` nor a `failure`. */
export interface Exchange {
  key: string
  at: string
  said: string
  request: IntentRequest
  result?: IntentResult
  /** `isFinal` means that the server refused the intent. Otherwise the intent may have arrived. */
  failure?: { message: string; isFinal: boolean }
}

export type SendIntent = (said: string, request: IntentRequest) => void

export function useExchanges(conversation: string) {
  const [exchanges, setExchanges] = useState(() => savedExchanges<Exchange>(conversation).read())
  const pending = exchanges.find(({ result, failure }) => !result && !failure)

  useEffect(() => savedExchanges<Exchange>(conversation).write(exchanges), [conversation, exchanges])

  // After a reload the pending intent is sent again. Its idempotency key gets the first answer, not a second order.
  useEffect(() => {
    if (!pending) return
    const abort = new AbortController()
    const settle = (outcome: Partial<Exchange>) =>
      abort.signal.aborted || setExchanges((all) => all.map((one) => (one === pending ? { ...one, ...outcome } : one)))
    api.intents.send(pending.request, { idempotencyKey: pending.key, signal: abort.signal, wait: 60 }).then(
      (result) => settle({ result }),
      (thrown) => {
        const isFinal = thrown instanceof RondoError && thrown.status < 500
        settle({ failure: { message: messageOf(thrown), isFinal } })
      },
    )
    return () => abort.abort()
  }, [pending])

  const send: SendIntent = (said, request) => {
    rememberChat(conversation, said)
    const context = { ...request.context, conversation_id: conversation, guided: true }
    const exchange = { key: newId(), at: new Date().toISOString(), said, request: { ...request, context } }
    setExchanges((all) => [...all, exchange])
  }

  const resend = (key: string) =>
    setExchanges((all) => all.map((one) => (one.key === key ? { ...one, result: undefined, failure: undefined } : one)))

  return { exchanges, send, resend, isBusy: pending !== undefined }
}
