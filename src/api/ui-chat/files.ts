import { Buffer } from 'node:buffer'
import type { FileUIPart } from 'ai'
import type { FileInfo } from '../../engine/dialogue.ts'

const DATA_URL = /^data:([^,]{0,255});base64,/
const OWN_URL = /\/v1\/conversations\/[^/]+\/files\/(file_[0-9a-f]{32})$/

/** What a file part's URL stands for: bytes to store, or a file that was uploaded before. It is never fetched. */
export function readFileUrl(url: string): { bytes: Uint8Array; type: string } | { id: string } | undefined {
  const [start, type = ''] = DATA_URL.exec(url) ?? []
  if (start) return { bytes: Buffer.from(url.slice(start.length), 'base64'), type }
  const [, id] = OWN_URL.exec(url.slice(-2_048)) ?? []
  return id ? { id } : undefined
}

/** `base` is the URL of the conversation. */
export const filePartOf = (base: string, { id, name, media_type }: FileInfo): FileUIPart => ({
  type: 'file',
  url: `${base}/files/${id}`,
  filename: name,
  mediaType: media_type,
})
