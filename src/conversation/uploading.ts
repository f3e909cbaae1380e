import { waitUntil } from 'cloudflare:workers'
import { exceeded, formatBytes, LIMITS } from '../base/limits.ts'
import { tooLarge } from '../base/size.ts'
import type { FileInfo } from '../engine/dialogue.ts'
import type { Env } from '../platform/env.ts'
import { streamOf } from '../platform/large-json.ts'
import { systemOf, type TokenPrincipal } from '../platform/principal.ts'
import type { Remote } from '../platform/rpc.ts'
import type { FileLabel } from '../protocols/files.ts'
import { accountOf } from '../users/account.ts'
import type { IdempotencyKey } from './idempotency.ts'
import { usageOf } from './listing.ts'
import type { ConversationService } from './service.ts'

// The Worker's side of an upload.

/** `size` is a stream's length, if that is known. */
export type Upload = FileLabel & { bytes: Uint8Array | ReadableStream<Uint8Array>; size?: number; user_id?: string }

const LET_GO_MS = 1_000

async function send(
  conversation: Remote<ConversationService>,
  { bytes, name, media_type }: Upload,
  key: IdempotencyKey | undefined,
): Promise<FileInfo> {
  // After a refusal the rest of a request's body is left to be read, so that its client gets to see the answer.
  const chunks = (bytes instanceof Uint8Array ? new Blob([bytes]).stream() : bytes).values({ preventCancel: true })
  try {
    return await conversation.upload(streamOf(chunks), { name, media_type }, key)
  } catch (thrown) {
    await Promise.race([chunks.return?.().catch(() => undefined), scheduler.wait(LET_GO_MS)])
    throw thrown
  }
}

/**
 * Sends a file to its conversation. A token's upload first reserves its size in the user's account, and keeps that until
 * the tenant's count has the file. So it is always counted in one or the other, however many are sent at once.
 */
export async function sendUpload(
  env: Env,
  token: TokenPrincipal | undefined,
  conversation: Remote<ConversationService>,
  upload: Upload,
  key: IdempotencyKey | undefined,
): Promise<FileInfo> {
  const size = upload.bytes instanceof Uint8Array ? upload.bytes.length : (upload.size ?? LIMITS.fileBytes)
  if (size > LIMITS.fileBytes) throw tooLarge('the file', LIMITS.fileBytes)
  if (!token) return send(conversation, upload, key)

  const [account, id] = [accountOf(env, systemOf(token.tenant), token.user), crypto.randomUUID()]
  const sendIfRoom = async () => {
    const reserved = await account.reserveUpload(id, size)
    const { fileBytes } = await usageOf(env, token)
    const isRepeat = async () => key !== undefined && (await conversation.findKey(key)) !== null
    if (fileBytes + reserved <= LIMITS.userFileBytes || (await isRepeat())) return send(conversation, upload, key)
    const message = `this user's files would pass the limit of ${formatBytes(LIMITS.userFileBytes)}. Delete a conversation that has some`
    throw exceeded('user_file_bytes', LIMITS.userFileBytes, message)
  }
  const sent = sendIfRoom().catch(async (thrown) => {
    await account.releaseUpload(id).catch(() => undefined)
    throw thrown
  })
  const released = sent.then(async () => (await conversation.awaitListing()) && account.releaseUpload(id))
  // A reservation that is not released lapses by itself.
  waitUntil(released.catch(() => undefined))
  return sent
}
