import type { ModelRequest } from '../engine/dialogue.ts'
import { providerNameOf } from '../graph/fields.ts'
import type { Env } from '../platform/env.ts'
import type { ModelEntry } from '../platform/model-settings.ts'
import { toCallOptions } from './call-options.ts'
import { ModelFailure, modelFailure, type Refused } from './errors.ts'
import type { Recipient } from './prompt.ts'
import type { Provider, StreamParts } from './provider.ts'

type Sending = { env: Env; model?: string; signal: AbortSignal; onWarning(warning: string): void }

/**
 * Sends the request. A stored image or signature that the provider refuses would fail every later turn of its chat, so
 * the request then goes again without those.
 */
export async function openStream(
  request: ModelRequest,
  { provider, id }: { provider: Provider; id: string },
  settings: ModelEntry,
  { env, model = '', signal, onWarning }: Sending,
): Promise<StreamParts> {
  const name = providerNameOf(model)
  const recipient: Recipient = { provider: name, takesToolImages: provider.takesToolImages }
  const leftOut = new Set<Refused>()
  const has = {
    images: request.messages.some(({ parts }) => parts.some(({ type }) => type === 'file')),
    reasoning: request.messages.some((each) => each.role === 'assistant' && providerNameOf(each.model ?? '') === name),
  }
  for (;;) {
    try {
      return await provider.stream(
        id,
        { ...toCallOptions(request, recipient, settings), abortSignal: signal },
        settings,
      )
    } catch (thrown) {
      const failure = modelFailure(env, model, thrown)
      const refused = failure instanceof ModelFailure ? failure.refused : undefined
      if (!refused || !has[refused] || leftOut.has(refused)) throw thrown
      leftOut.add(refused)
      if (refused === 'images') recipient.takesToolImages = false
      else recipient.provider = undefined
      onWarning(`The history's ${[...leftOut].join(' and ')} had to be left out. ${failure.message}`)
    }
  }
}
