import { createHmac, randomBytes } from 'node:crypto'
import { Failure } from '../base/failure.ts'
import { isEscalation, openQuestion } from '../engine/answers.ts'
import type { Machine } from '../engine/machine.ts'
import type { OpenRequest } from '../engine/messages.ts'
import { describe } from '../engine/tasks/waits.ts'
import { sha256 } from '../platform/hash.ts'
import type { Store } from './storage/store.ts'

// A link lets whoever holds it answer one request. It is signed with a key that never leaves its conversation, and is
// added only as a request goes out to a caller, so no journal, state or prompt can hold one.

const KEY = 'link-key'

/** What a link's path says. */
export type AnswerLink = { run: string; request: string; signature: string }

export type LinkedRequest = OpenRequest & { isEscalation: boolean }

export const linkNotFound = (): Failure => new Failure('not_found', 'no such link')

const sign = (key: string, run: string, request: string) =>
  createHmac('sha256', key).update(`${run}/${request}`).digest('base64url').slice(0, 32)

/** The path of a request's page, below `PUBLIC_URL`. */
export function answerPathOf({ kv, meta }: Store, run: string, request: string): string {
  if (kv.get(KEY) === undefined) kv.put(KEY, randomBytes(32).toString('base64url'))
  return `/answer/${meta.tenant}/${run}/${request}/${sign(kv.get(KEY) as string, run, request)}`
}

export function withAnswerUrl(
  store: Store,
  publicUrl: string | undefined,
  run: string,
  request: OpenRequest,
): OpenRequest {
  if (!publicUrl || request.kind !== 'human') return request
  return { ...request, answer_url: publicUrl + answerPathOf(store, run, request.id) }
}

function checkLink({ kv }: Store, { run, request, signature }: AnswerLink): void {
  const key = kv.get<string>(KEY)
  // Hashes are compared, so that the time this takes tells nothing about the signature.
  if (!key || sha256(signature) !== sha256(sign(key, run, request))) throw linkNotFound()
}

/** The request that a link is for. Throws a `Failure` if the link is not genuine, or the request has closed. */
export function readByLink(
  store: Store,
  runs: { byId(id: string): { machine: Machine } },
  link: AnswerLink,
): LinkedRequest {
  checkLink(store, link)
  const { machine } = runs.byId(link.run)
  const question = openQuestion(machine, link.request, Date.now())
  return { ...describe(machine, question), isEscalation: isEscalation(machine, question) }
}
