import { LIMITS } from '../base/limits.ts'
import { tooLarge } from '../base/size.ts'
import type { FileInfo } from '../engine/dialogue.ts'
import { readBytes } from '../platform/body.ts'
import { decoderFor, isTextType, parseContentType } from '../platform/media-type.ts'
import type { CallContext } from './handler.ts'

const NEVER_TEXT = /^(image|audio|video|font)\/|^application\/(pdf|zip|gzip|vnd\.openxmlformats-.*)$/

const contentTypeOf = ({ headers }: Response) => parseContentType(headers.get('content-type'))

const UTF8 = new TextDecoder()

export async function readText(response: Response, { charset } = contentTypeOf(response)): Promise<string> {
  try {
    return (charset ? decoderFor(charset) : UTF8).decode(await readBytes(response, 'the answer'))
  } catch (thrown) {
    await response.body?.cancel().catch(() => {})
    throw thrown
  }
}

/** The name in `Content-Disposition`. The URL gives none, since its path may be a secret. */
function fileNameOf({ headers }: Response): string | undefined {
  const header = headers.get('content-disposition') ?? ''
  const encoded = /filename\*=utf-8''([^;\s]+)/i.exec(header)?.[1]
  const [, quoted, bare] = /filename=(?:"([^"]*)"|([^;\s]+))/i.exec(header) ?? []
  try {
    return encoded ? decodeURIComponent(encoded) : (quoted ?? bare)
  } catch {
    return quoted ?? bare
  }
}

/** The text so far, or undefined if it is not UTF-8. Without a chunk, it ends the text. */
function decodeStrictly(decoder: TextDecoder, chunk?: Uint8Array): string | undefined {
  try {
    return decoder.decode(chunk, { stream: chunk !== undefined })
  } catch {
    return undefined
  }
}

/** An answer's text, or else the file that it has become. Where its type does not say which it is, its bytes do. */
export async function readAnswer(response: Response, { saveFile }: CallContext): Promise<string | FileInfo> {
  const contentType = contentTypeOf(response)
  const { mediaType, charset } = contentType
  const isFile = NEVER_TEXT.test(mediaType)
  if (isTextType(mediaType) || !response.body || (!isFile && decoderFor(charset).encoding !== 'utf-8'))
    return readText(response, contentType)

  const chunks = response.body.values()
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: false })
  const head: Uint8Array[] = []
  try {
    for (let text = '', size = 0; ; ) {
      const { value: chunk } = await chunks.next()
      if (chunk) head.push(chunk)
      const more = isFile && chunk ? undefined : decodeStrictly(decoder, chunk)
      if (more === undefined) break
      text += more
      if (!chunk) return text
      size += chunk.length
      if (size > LIMITS.bodyBytes) throw tooLarge('the answer', LIMITS.bodyBytes)
    }
    const whole = async function* () {
      yield* head.splice(0)
      yield* chunks
    }
    return await saveFile(whole(), { name: fileNameOf(response), media_type: mediaType })
  } finally {
    await chunks.return?.().catch(() => undefined)
  }
}
