import { LIMITS } from '../base/limits.ts'
import { tooLarge } from '../base/size.ts'

/** The length of a body, if its headers say what that will be once it is decoded. */
export function declaredLength({ headers }: Request | Response): number | undefined {
  const length = headers.get('content-length')
  return length === null || headers.has('content-encoding') || headers.has('transfer-encoding')
    ? undefined
    : Number(length)
}

/** The bytes of a request or response, refused as soon as they pass the limit. The rest is left to the caller. */
export async function readBytes(
  message: Request | Response,
  what: string,
  maxBytes = LIMITS.bodyBytes,
): Promise<Buffer> {
  const declared = declaredLength(message) ?? 0
  if (declared > maxBytes && message.body) throw tooLarge(what, maxBytes)
  // HTTP ends the body at its declared length, so there is nothing to count.
  if (declared > 0) return Buffer.from(await message.arrayBuffer())
  const chunks: Uint8Array[] = []
  let length = 0
  for await (const chunk of message.body?.values({ preventCancel: true }) ?? []) {
    length += chunk.length
    if (length > maxBytes) throw tooLarge(what, maxBytes)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
