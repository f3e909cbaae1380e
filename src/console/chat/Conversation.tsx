import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import type { Page, RondoError } from '../../client/index.ts'
import { send } from '../../client/transport.ts'
import { apiKey } from '../api.ts'
import { caller } from '../caller.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { FilesHome } from '../ui/Files.tsx'
import { Loading } from '../ui/Loading.tsx'
import { ChatBar } from './ChatBar.tsx'
import { Composer } from './Composer.tsx'
import type { Said } from './deliver.ts'
import { useDraft } from './draft.ts'
import { useFollowEnd } from './follow-end.ts'
import { type History, historyQuery } from './history.ts'
import { ModelHint } from './ModelHint.tsx'
import { useOutbox } from './outbox.ts'
import { Transcript } from './Transcript.tsx'
import { Unsent } from './Unsent.tsx'
import { Welcome } from './Welcome.tsx'

async function hasModel(): Promise<boolean> {
  const response = await send({ url: location.origin, apiKey: apiKey.get() }, 'GET', '/v1/models')
  return ((await response.json()) as Page<{ default: boolean }>).items.some((model) => model.default)
}

const wasBooking = ({ messages, transactions }: History) =>
  messages.length > 0 ? messages.at(-1)?.from_intent === true : transactions.length > 0

export function Conversation({ id }: { id: string }) {
  const history = useQuery(historyQuery(id))
  const draft = useDraft(id)
  const [refusal, setRefusal] = useState<RondoError>()
  const outbox = useOutbox(id, (said, error) => {
    draft.restore(said)
    setRefusal(error)
  })
  const { scroller, isAtEnd, resume } = useFollowEnd()
  // Only an admin key may list the models. With any other key, a missing model shows when the first turn fails.
  const model = useQuery({ queryKey: ['has-model'], queryFn: hasModel, enabled: caller().access === 'admin' })
  const lacksModel = model.data === false
  const usualMode = history.data && (lacksModel || wasBooking(history.data) ? 'booking' : 'assistant')
  // No mode is shown until the models have loaded. Clicking a preselected mode would fire no change, so the mode could
  // later switch against the user's choice.
  const mode = draft.mode ?? (model.isLoading ? undefined : usualMode)

  function say(said: Said) {
    resume()
    setRefusal(undefined)
    draft.change({ mode: said.to })
    outbox.add(said)
  }

  const { messages = [], runs = [], old = [] } = history.data ?? {}
  const isEmpty = messages.length + runs.length + old.length + outbox.items.length === 0
  const [first] = outbox.items
  // The answer to a sentence is shown only once its request has returned, so that both appear once and together.
  const shown =
    first?.to === 'booking' ? messages.filter(({ seq, from_intent }) => !from_intent || seq <= first.after) : messages

  return (
    <div className="chat">
      <ChatBar id={id} title={old[0]?.said ?? messages[0]?.text} isEmpty={isEmpty} hasOld={old.length > 0} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="chat-scroller" ref={scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div className="chat-log">
          {history.isPending && <Loading />}
          {history.data && isEmpty && !refusal && (
            <Welcome lacksModel={lacksModel} onPick={(text) => say({ to: 'booking', text })} />
          )}
          <FilesHome value={id}>
            {history.data && (
              <Transcript
                conversation={id}
                history={{ ...history.data, messages: shown }}
                isBusy={first !== undefined}
                say={say}
              />
            )}
            <Unsent outbox={outbox} messages={shown} />
          </FilesHome>
          <ErrorBox error={history.error} />
          {refusal?.code === 'model_not_configured' ? <ModelHint /> : <ErrorBox error={refusal} />}
        </div>
      </div>
      <div className="chat-more">
        {!isAtEnd && (
          <button
            type="button"
            onClick={() => {
              resume()
              scroller.current?.focus()
            }}
          >
            More below
          </button>
        )}
      </div>
      <Composer draft={draft} mode={history.isPending ? undefined : mode} outbox={outbox} onSend={say} />
    </div>
  )
}
