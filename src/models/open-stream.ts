import type { FilePart, Message, ModelRequest } from '../engine/dialogue.ts'
import { providerNameOf } from '../graph/fields.ts'
import type { Env } from '../platform/env.ts'
import type { ModelEntry } from '../platform/model-settings.ts'
import { toCallOptions } from './call-options.ts'
import { ModelFailure, modelFailure } from './errors.ts'
import { type Recipient, UNSEEN_FILE } from './prompt.ts'
import type { Provider, StreamParts } from './provider.ts'

type Sending = { env: Env; model?: string; signal: AbortSignal; traceparent?: string; onWarning(warning: string): void }

/** Leaves out the files that `select` picks. Returns the same list if it picks none. */
function withoutFiles(messages: Message[], select: (file: FilePart, message: Message, index: number) => boolean) {
  const changed = messages.map((message, index) => {
    const isPicked = (part: Message['parts'][number]) => part.type === 'file' && select(part, message, index)
    if (!message.parts.some(isPicked)) return message
    const note = message.role === 'user' ? [{ type: 'text', text: UNSEEN_FILE }] : []
    return { ...message, parts: message.parts.flatMap<object>((part) => (isPicked(part) ? note : part)) } as Message
  })
  return changed.some((message, index) => message !== messages[index]) ? changed : messages
}

/** Those of earlier turns go first, so that one bad file does not keep the model from seeing every later one. */
function withFewerFiles(messages: Message[]): Message[] {
  const latest = messages.findLastIndex(({ role }) => role === 'user')
  const recent = withoutFiles(messages, (_file, _message, index) => index < latest)
  return recent === messages ? withoutFiles(messages, () => true) : recent
}

/**
 * Sends the request. A stored file or signature that the provider refuses would fail every later turn of its chat, so
 * the request then goes again without those.
 */
export async function openStream(
  request: ModelRequest,
  { provider, id }: { provider: Provider; id: string },
  settings: ModelEntry,
  { env, model = '', signal, traceparent, onWarning }: Sending,
): Promise<StreamParts> {
  const recipient: Recipient = { provider: providerNameOf(model) }
  const unsupported = [...(settings.unsupported ?? []), ...(provider.refusesPdfs ? ['pdfs'] : [])]
  let messages = withoutFiles(request.messages, (file, { role }) => {
    const kind = 'media_type' in file && file.media_type === 'application/pdf' ? 'pdfs' : 'images'
    return unsupported.includes(kind) || (role === 'tool' && !provider.takesToolImages)
  })
  const hasReasoning = () =>
    messages.some((each) => each.role === 'assistant' && providerNameOf(each.model ?? '') === recipient.provider)
  const headers = traceparent ? { traceparent } : undefined
  const leftOut = new Set<string>()
  for (;;) {
    try {
      return await provider.stream(
        id,
        { ...toCallOptions({ ...request, messages }, recipient, settings), abortSignal: signal, headers },
        settings,
      )
    } catch (thrown) {
      const failure = modelFailure(env, model, thrown)
      const refused = failure instanceof ModelFailure ? failure.refused : undefined
      const fewer = refused === 'files' ? withFewerFiles(messages) : messages
      if (fewer !== messages) messages = fewer
      else if (refused === 'reasoning' && hasReasoning()) recipient.provider = undefined
      else throw thrown
      leftOut.add(refused ?? '')
      onWarning(`The history's ${[...leftOut].join(' and ')} had to be left out. ${failure.message}`)
    }
  }
}
