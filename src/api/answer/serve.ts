import { Failure } from '../../base/failure.ts'
import { linkNotFound } from '../../conversation/answer-links.ts'
import { parseRunId } from '../../conversation/ids.ts'
import type { ConversationService } from '../../conversation/service.ts'
import { readBytes } from '../../platform/body.ts'
import type { Env } from '../../platform/env.ts'
import { systemOf } from '../../platform/principal.ts'
import { conversationPart } from '../../platform/rpc.ts'
import { settingsOf, tenantName } from '../../platform/settings.ts'
import { errorOf } from '../problem.ts'
import { answerIn, formFor } from './form.ts'
import { notice, requestPage } from './page.ts'

type Params = Record<string, string | undefined>

async function respond(request: Request, env: Env, params: Params): Promise<Response> {
  const { tenant = '', run = '', request: id = '', signature = '' } = params
  const link = { run, request: id, signature }
  if (!settingsOf(env).publicUrl || !tenantName.safeParse(tenant).success) throw linkNotFound()
  // The link is the only credential, and the conversation checks it on each of these calls.
  const conversation = conversationPart<ConversationService>(env, systemOf(tenant), parseRunId(link.run).conversation, {
    readByLink: true,
  })
  const linked = await conversation.readByLink(link)
  const form = formFor(linked)
  // Mail scanners and chat previews follow links, so nothing but a POST answers.
  if (request.method !== 'POST') return requestPage(linked, form)

  const sent = new URLSearchParams((await readBytes(request, 'the answer')).toString())
  try {
    await conversation.answerByLink(link, answerIn(form, sent))
    return notice(200, 'Thank you', 'Your answer has been taken. You can close this page.')
  } catch (thrown) {
    if (!(thrown instanceof Failure) || thrown.error.code !== 'invalid_answer') throw thrown
    return requestPage(linked, form, { message: thrown.message, sent })
  }
}

/** Serves an `answer_url`. Whatever goes wrong, the answer is a page for a person. */
export async function serveAnswerLink(request: Request, env: Env, params: Params): Promise<Response> {
  try {
    return await respond(request, env, params)
  } catch (thrown) {
    const { code, message } = errorOf(thrown)
    if (code === 'request_closed')
      return notice(410, 'This request has closed', 'It has been answered or cancelled, or its time ran out.')
    if (code.endsWith('not_found'))
      return notice(404, 'This link leads nowhere', 'It may be incomplete, or its request may have been removed.')
    if (code === 'limit_exceeded') return notice(413, 'The answer is too long', message)
    return notice(
      503,
      'Something went wrong',
      'Open the link again in a moment, to see whether the request is still open.',
    )
  }
}
