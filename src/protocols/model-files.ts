import { clip, roomForTextFiles } from '../agent/history.ts'
import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { stringifyJson } from '../base/json-text.ts'
import { formatBytes, LIMITS } from '../base/limits.ts'
import { sizeOf } from '../base/size.ts'
import type { FileInfo, Message, ModelRequest } from '../engine/dialogue.ts'
import { decoderFor, isTextType, sniffType } from '../platform/media-type.ts'
import type { FileStore } from './files.ts'

// A history holds only the ids of files. This puts their content in the request that is about to be sent.

type Part = Message['parts'][number]
/** Gives the parts that stand in a part's place. */
type Loader = () => Part[]

const MAX_FILES = 20
const MIN_TEXT_BYTES = 200

const text = (said: string): Part => ({ type: 'text', text: said })
const heading = ({ id, name, media_type, size }: FileInfo, note = '') =>
  `[File ${stringifyJson(name)}, ${media_type}, ${size} bytes, id ${id}${note}]`

function readText(files: FileStore, file: FileInfo & { charset?: string }, maxBytes: number): string {
  const decoder = decoderFor(file.charset)
  let read = ''
  for (const part of files.read(file)) {
    if (read.length > maxBytes) return `${clip(read, maxBytes)}\n[The file goes on]`
    read += decoder.decode(part, { stream: true })
  }
  return clip(read + decoder.decode(), maxBytes)
}

/** Decides what the model gets of each file, the latest first, while there is room. `bytes` is what loading will take. */
function planFiles(request: ModelRequest, files: FileStore, contextTokens: number) {
  const loaders = new Map<Part, Loader>()
  const task = request.messages.findLast(({ role }) => role === 'user')
  let [bytes, count, textRoom] = [0, 0, roomForTextFiles(request, contextTokens)]

  function plan(id: string, message: Message): Loader {
    const file = files.get(id)
    if (!file && message === task) throw new Failure('file_not_found', `this conversation has no file ${quote(id)}`)
    // A tool's result describes its files itself.
    const say = (said: string) => (message.role === 'user' ? [text(said)] : [])
    if (!file) return () => say('[A file that has been deleted]')
    const leaveOut = (why: string) => () => say(heading(file, `. You cannot see its content: ${why}`))
    const [start = new Uint8Array()] = files.read(file)
    // Providers refuse a file that is not what its type says.
    const media_type = sniffType(start)
    if (media_type) {
      if (count === MAX_FILES || bytes + file.size > LIMITS.requestFileBytes)
        return leaveOut(`a request has room for ${MAX_FILES} files and ${formatBytes(LIMITS.requestFileBytes)}`)
      bytes += file.size
      count++
      return () => {
        const data = Array.from(files.read(file), (part) => Buffer.from(part).toString('base64')).join('')
        return [...say(heading(file)), { type: 'file', media_type, data }]
      }
    }
    if (message.role !== 'user' || !isTextType(file.media_type)) return leaveOut('it is no image, PDF or text')
    if (textRoom < MIN_TEXT_BYTES) return leaveOut('other files have taken the room')
    const content = readText(files, file, textRoom)
    textRoom -= sizeOf(content)
    return () => say(`${heading(file)}\n${content}\n[End of file]`)
  }

  for (const message of request.messages.toReversed())
    for (const part of message.parts)
      if (part.type === 'file' && 'id' in part) loaders.set(part, plan(part.id, message))
  return { loaders, bytes }
}

/** Calls `send` with the request as the model is to get it. */
export function withFiles<T>(
  request: ModelRequest,
  files: FileStore,
  contextTokens: number,
  send: (request: ModelRequest) => Promise<T>,
): Promise<T> {
  const { loaders, bytes } = planFiles(request, files, contextTokens)
  if (loaders.size === 0) return send(request)
  const load = (message: Message) => {
    const parts = message.parts.flatMap((part: Part) => loaders.get(part)?.() ?? [part])
    // A message with files may have no words, and providers refuse an empty text.
    const isBlank = (part: Part) => message.role === 'user' && part.type === 'text' && !part.text.trim()
    return { ...message, parts: parts.length > 1 ? parts.filter((part) => !isBlank(part)) : parts } as Message
  }
  return files.loaded.hold(bytes, async () => send({ ...request, messages: request.messages.map(load) }))
}
