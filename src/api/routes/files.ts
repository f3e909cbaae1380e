import * as z from 'zod'
import { LIMITS } from '../../base/limits.ts'
import { callerId } from '../../graph/fields.ts'
import { validate } from '../../graph/shape.ts'
import { declaredLength } from '../../platform/body.ts'
import { ANY_TYPE, route } from '../route.ts'
import * as shapes from '../shapes.ts'
import { conversationOf, identified } from './conversations.ts'

const percentEncoded = (character: string) => `%${character.charCodeAt(0).toString(16)}`

/** A download, whose name cannot break out of its header, or name a folder. */
function dispositionOf(name: string): string {
  const safe = name.replace(/[\p{Cc}\p{Bidi_Control}/\\]/gu, '_')
  const encoded = encodeURIComponent(safe).replace(/['()*]/g, percentEncoded)
  return `attachment; filename="${safe.replace(/[^\w .()-]/g, '_')}"; filename*=UTF-8''${encoded}`
}

/** A sandbox stops a page's own scripts, but not another page from loading this file as one. */
const typeToServe = (mediaType: string) => (/(java|ecma|j|live)script/.test(mediaType) ? 'text/plain' : mediaType)

export const fileRoutes = [
  route({
    method: 'POST',
    path: '/v1/conversations/{id}/files',
    id: 'uploadFile',
    summary: 'Store a file of up to 20 MiB in a conversation. The body is its bytes, and Content-Type its type',
    permission: 'use',
    query: z.strictObject({ name: z.string().max(LIMITS.fileNameLength).optional(), user_id: callerId.optional() }),
    takesBytes: true,
    responses: { 200: shapes.file },
    handle({ conversations, params, query, request, idempotencyKey }) {
      const media_type = request.headers.get('content-type') ?? undefined
      const file = { ...query, media_type, bytes: request.body ?? new Uint8Array(), size: declaredLength(request) }
      return conversations.upload(validate(identified, params).id, file, idempotencyKey)
    },
  }),
  route({
    method: 'GET',
    path: '/v1/conversations/{id}/files/{file}',
    id: 'downloadFile',
    summary: "Read a file's bytes",
    permission: 'use',
    responses: { 200: ANY_TYPE },
    async handle(call) {
      const { stream, name, media_type, charset, size } = await conversationOf(call).download(call.params.file ?? '')
      const headers = {
        'content-type': `${typeToServe(media_type)}${charset ? `; charset=${charset}` : ''}`,
        'content-disposition': dispositionOf(name),
        'content-security-policy': "sandbox; default-src 'none'",
        'x-content-type-options': 'nosniff',
        'cache-control': 'private, no-store',
      }
      // With its length declared, a client can tell a download that was cut off.
      return new Response(stream.pipeThrough(new FixedLengthStream(size)), { headers })
    },
  }),
]
