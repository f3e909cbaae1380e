/** What a `Content-Type` header says. A type that is missing or malformed is `UNKNOWN_TYPE`. */
export type ContentType = { mediaType: string; charset?: string }

export const UNKNOWN_TYPE = 'application/octet-stream'

export function parseContentType(header: string | null | undefined): ContentType {
  const [, mediaType = UNKNOWN_TYPE] = /^\s*([\w.+-]{1,127}\/[\w.+-]{1,127})\s*(;|$)/.exec(header ?? '') ?? []
  const charset = /;\s*charset="?([\w-]{1,40})/i.exec(header ?? '')?.[1]
  return { mediaType: mediaType.toLowerCase(), charset }
}

export const isTextType = (mediaType: string): boolean =>
  /^text\/|[/+](json|xml|yaml)$|\/(x-)?(ndjson|jsonl|yaml|toml|sql|sh|javascript|www-form-urlencoded)$/.test(mediaType)

/** UTF-8, unless the charset is another that the runtime knows. */
export function decoderFor(charset: string | undefined): TextDecoder {
  try {
    return new TextDecoder(charset)
  } catch {
    return new TextDecoder()
  }
}

const SIGNATURES: [string, RegExp][] = [
  ['image/png', /^\x89PNG/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
  ['application/pdf', /^%PDF-/],
]

/** The type of these bytes, if they begin an image or a PDF that models take. */
export function sniffType(bytes: Uint8Array): string | undefined {
  const start = Buffer.from(bytes.subarray(0, 12)).toString('latin1')
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0]
}
