import { isObject, type Json } from '../base/json.ts'
import type { FilePart, ToolMessage } from '../engine/dialogue.ts'

// An MCP tool may return a list of content with images, sound and other bytes in it, as base64. A model can do nothing
// with that as text.

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']
const MAX_IMAGES = 4

function bytesIn(item: Json): FilePart | undefined {
  if (!isObject(item)) return undefined
  const holder = item.type === 'resource' && isObject(item.resource) ? item.resource : item
  const data =
    item.type === 'image' || item.type === 'audio' ? item.data : item.type === 'resource' ? holder.blob : undefined
  return typeof data === 'string' ? { type: 'file', media_type: String(holder.mimeType), data } : undefined
}

/** Moves a result's first few images to parts of their own. A short description stands in for all bytes. */
export function separateMedia(message: ToolMessage): ToolMessage {
  const [part] = message.parts
  if (!Array.isArray(part.result) || !part.result.some(bytesIn)) return message
  const files = part.result.map(bytesIn)
  const result = part.result.map((item, index) => {
    const file = files[index]
    return file ? { type: 'file', media_type: file.media_type, bytes: Math.floor(file.data.length * 0.75) } : item
  })
  const images = files.flatMap((file) => (file && IMAGE_TYPES.includes(file.media_type) ? file : []))
  return { role: 'tool', parts: [{ ...part, result }, ...images.slice(0, MAX_IMAGES)] }
}
