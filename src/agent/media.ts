import { isObject, type Json } from '../base/json.ts'
import { FILE_ID, type FilePart, type InlineFile, type ToolMessage } from '../engine/dialogue.ts'

// A tool's result may describe files of the conversation. It may also be a list of MCP content with images, sound and
// other bytes in it, as base64. A model can do nothing with that as text.

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']
const MAX_FILES = 4
// Deep enough for `http_request`'s `body`, and for a list of files in a workflow's output.
const MAX_DEPTH = 2

/** The bytes in an item of MCP content. */
export function bytesIn(item: Json): InlineFile | undefined {
  if (!isObject(item)) return undefined
  const holder = item.type === 'resource' && isObject(item.resource) ? item.resource : item
  const data =
    item.type === 'image' || item.type === 'audio' ? item.data : item.type === 'resource' ? holder.blob : undefined
  return typeof data === 'string' ? { type: 'file', media_type: String(holder.mimeType), data } : undefined
}

/** The images and PDFs that a value describes. */
function filesIn(value: Json, depth = 0): FilePart[] {
  if (typeof value !== 'object' || value === null) return []
  if (isObject(value) && typeof value.id === 'string' && FILE_ID.test(value.id))
    return [...IMAGE_TYPES, 'application/pdf'].includes(String(value.media_type))
      ? [{ type: 'file', id: value.id }]
      : []
  return depth < MAX_DEPTH ? Object.values(value).flatMap((member) => filesIn(member, depth + 1)) : []
}

/** Gives a result's first few images and PDFs parts of their own. A short description stands in for all bytes. */
export function separateMedia(message: ToolMessage): ToolMessage {
  const [part] = message.parts
  if (!Array.isArray(part.result) || !part.result.some(bytesIn))
    return { role: 'tool', parts: [part, ...filesIn(part.result).slice(0, MAX_FILES)] }
  const files = part.result.map(bytesIn)
  const result = part.result.map((item, index) => {
    const file = files[index]
    return file ? { type: 'file', media_type: file.media_type, bytes: Math.floor(file.data.length * 0.75) } : item
  })
  const images = files.flatMap((file) => (file && IMAGE_TYPES.includes(file.media_type) ? file : []))
  return { role: 'tool', parts: [{ ...part, result }, ...images.slice(0, MAX_FILES)] }
}
