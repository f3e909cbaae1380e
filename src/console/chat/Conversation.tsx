import { useMutation, useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { type Page, RondoError } from '../../client/index.ts'
import { send } from '../../client/transport.ts'
import { api, apiKey } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { Bubble } from './Bubble.tsx'
import { ChatBar } from './ChatBar.tsx'
import { Composer, type Mode } from './Composer.tsx'
import { type SendIntent, useExchanges } from './exchanges.ts'
import { useFollowEnd } from './follow-end.ts'
import { useHistory } from './history.ts'
import { ModelHint } from './ModelHint.tsx'
import { rememberChat } from './saved.ts'
import { Transcript } from './Transcript.tsx'

const STARTERS = [
  'Book me a cab from MG Road to the airport',
  'Order a pizza from Dominos',
  'I want to buy an iPhone 15',
]

async function hasModel(): Promise<boolean> {
  const response = await send({ url: location.origin, apiKey: apiKey.get() }, 'GET', '/v1/models')
  return ((await response.json()) as Page<{ default: boolean }>).items.some((model) => model.default)
}

export function Conversation({ id }: { id: string }) {
  const history = useHistory(id)
  const intents = useExchanges(id)
  const { scroller, resume } = useFollowEnd()
  // Only an admin key may list the models. With any other key, a missing model shows when the first turn fails.
  const model = useQuery({ queryKey: ['has-model'], queryFn: hasModel, retry: false })
  const lacksModel = model.data === false
  const wasBooking = (intents.exchanges.at(-1)?.at ?? '') > (history.data?.messages.at(-1)?.created_at ?? '')
  const [chosen, setMode] = useState<Mode>()
  const defaultMode = lacksModel || wasBooking ? 'booking' : 'assistant'
  // No mode is shown until the models have loaded. Clicking a preselected mode would fire no change, so the mode could
  // later switch against the user's choice.
  const mode = chosen ?? (model.isLoading ? undefined : defaultMode)

  const sendMessage = useMutation({
    async mutationFn(text: string) {
      resume()
      await api.conversations.send(id, { text })
      rememberChat(id, text)
      await history.refetch()
    },
  })
  const sendIntent: SendIntent = (said, request) => {
    resume()
    setMode('booking')
    sendMessage.reset()
    intents.send(said, request)
  }
  const book = async (query: string) => sendIntent(query, { query })
  const isEmpty =
    history.data?.runs.length === 0 && history.data.messages.length === 0 && intents.exchanges.length === 0
  const wantsModel = sendMessage.error instanceof RondoError && sendMessage.error.code === 'model_not_configured'
  const isUnlisted =
    sendMessage.isPending &&
    history.data?.messages.findLast(({ role }) => role === 'user')?.text !== sendMessage.variables

  return (
    <div className="chat">
      <ChatBar id={id} isEmpty={isEmpty} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="chat-scroller" ref={scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div className="chat-log">
          {history.isPending && <Loading />}
          {isEmpty && sendMessage.isIdle && (
            <div className="chat-welcome">
              <h2>What would you like?</h2>
              <p>Book a ride, a meal or goods over Beckn. Nothing is ordered until you confirm.</p>
              <div className="form-actions">
                {STARTERS.map((starter) => (
                  <button key={starter} type="button" onClick={() => book(starter)}>
                    {starter}
                  </button>
                ))}
              </div>
              {lacksModel ? <ModelHint /> : <p>Or ask the assistant, which can run workflows for you.</p>}
            </div>
          )}
          {history.data && <Transcript history={history.data} intents={{ ...intents, send: sendIntent }} />}
          {isUnlisted && <Bubble from="user" text={sendMessage.variables} />}
          {history.error && <ErrorBox error={history.error} />}
          {wantsModel ? <ModelHint /> : <ErrorBox error={sendMessage.error} />}
        </div>
      </div>
      <Composer
        mode={mode}
        isBusy={model.isLoading || (mode === 'booking' ? intents.isBusy : sendMessage.isPending)}
        onMode={setMode}
        onSend={mode === 'booking' ? book : sendMessage.mutateAsync}
      />
    </div>
  )
}
