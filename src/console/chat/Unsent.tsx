import { useMutation } from '@tanstack/react-query'
import type { Message } from '../../client/index.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Bubble } from './Bubble.tsx'
import type { Outbox } from './outbox.ts'

/** What is in the outbox, at the end of the transcript. */
export function Unsent({ outbox, messages }: { outbox: Outbox; messages: Message[] }) {
  const discarding = useMutation({ mutationFn: outbox.readAgain, onSuccess: outbox.discard })
  return outbox.items.map(({ key, text, after, failure, ...item }, index) => {
    const isStored =
      index === 0 && messages.some((said) => said.seq > after && said.role === 'user' && said.text === text)
    return (
      <div key={key} className="chat-group">
        {!isStored && <Bubble from="user" text={text} files={item.to === 'assistant' ? item.files : []} />}
        {failure ? (
          <div className="chat-failure stack" role="alert">
            <p>No answer came, so this may or may not have arrived. Trying again will not do it twice.</p>
            <p className="small">The last try said: {failure}</p>
            <div className="form-actions">
              <button type="button" className="primary" disabled={discarding.isPending} onClick={outbox.retry}>
                Try again
              </button>
              <button type="button" disabled={discarding.isPending} onClick={() => discarding.mutate()}>
                Stop trying
              </button>
            </div>
            <ErrorBox error={discarding.error} />
          </div>
        ) : (
          <p className="chat-note chat-note-user">{index === 0 ? 'Sending…' : 'Queued…'}</p>
        )}
      </div>
    )
  })
}
