import { useChat } from '@ai-sdk/react'
import { DefaultChatTransport, getToolName, isToolUIPart } from 'ai'
import { useEffect, useState } from 'react'

const CATCH_UP_MS = 1_500
const TOOL_STATES = { 'output-available': 'done', 'output-error': 'failed', 'output-denied': 'declined' }

const statusOf = (message) => message?.metadata?.status
const isUnfinished = (message) => ['queued', 'running', 'waiting', 'compensating'].includes(statusOf(message))

/**
 * While the page is idle and an answer is unfinished, reads the stored history again. That brings in what staff have
 * decided, and mends an answer that lost its connection.
 */
function useCatchUp({ messages, status, error, setMessages, sendMessage, resumeStream, clearError }, rondo, id) {
  const isDisconnected = error instanceof TypeError
  const isBehind = ['ready', 'error'].includes(status) && (isDisconnected || messages.some(isUnfinished))
  const last = messages.at(-1)
  useEffect(() => {
    if (!isBehind) return
    let isCurrent = true
    async function catchUp() {
      const stored = await rondo.chat.messages(id).catch(() => undefined)
      if (!isCurrent || !stored) return
      // Sending it again is safe: a message's id counts once.
      if (isDisconnected && last?.role === 'user') return sendMessage()
      if (isDisconnected) clearError()
      setMessages(stored)
      if (statusOf(stored.at(-1)) === 'running') resumeStream()
    }
    const timer = setInterval(catchUp, CATCH_UP_MS)
    return () => {
      isCurrent = false
      clearInterval(timer)
    }
  }, [isBehind, isDisconnected, last, rondo, id, setMessages, sendMessage, resumeStream, clearError])
  return isDisconnected
}

function Part({ part }) {
  if (part.type === 'text') return <p>{part.text}</p>
  if (!isToolUIPart(part)) return null
  return <small>{`${getToolName(part)}: ${TOOL_STATES[part.state] ?? 'pending'}`}</small>
}

export function Customer({ session: { url, fetch, rondo }, id, history }) {
  const transport = new DefaultChatTransport({ api: `${url}/v1/chat`, fetch, body: { role: 'support' } })
  const chat = useChat({ id, messages: history, transport, resume: true })
  const isDisconnected = useCatchUp(chat, rondo, id)
  const [text, setText] = useState('')
  const isBusy = ['submitted', 'streaming'].includes(chat.status)
  const lastAsked = chat.messages.findLast(({ role }) => role === 'user')

  function send(event) {
    event.preventDefault()
    chat.sendMessage({ text })
    setText('')
  }

  return (
    <>
      <h1>Tea shop support</h1>
      <p>Ask about order 1001 or 1002, or ask for a refund.</p>
      <div role="log">
        {chat.messages.map((message) => (
          <article key={message.id} className={message.role}>
            {message.parts.map((part, index) => (
              <Part key={index} part={part} />
            ))}
            {statusOf(message) === 'waiting' && <p>Our staff will decide on this. You can go on chatting.</p>}
          </article>
        ))}
      </div>
      {chat.error && <p role="alert">{isDisconnected ? 'Reconnecting…' : chat.error.message}</p>}
      <form onSubmit={send}>
        <input aria-label="Message" value={text} onChange={(event) => setText(event.target.value)} />
        <button type="submit" disabled={isBusy || isDisconnected || !text.trim()}>
          Send
        </button>
        {isBusy ? (
          <button type="button" onClick={() => rondo.chat.cancel(id, lastAsked?.id)}>
            Stop
          </button>
        ) : (
          <button
            type="button"
            disabled={!lastAsked || !chat.messages.slice(-2).includes(lastAsked)}
            onClick={() => chat.regenerate()}
          >
            Regenerate
          </button>
        )}
      </form>
    </>
  )
}
