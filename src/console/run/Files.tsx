import { useMutation } from '@tanstack/react-query'
import { isObject } from '../../base/json.ts'
import type { FileInfo, Json, TypedStoredEvent } from '../../client/index.ts'
import { api } from '../api.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Part } from './Part.tsx'

const SHOWN = 20
// Deep enough for a list of files in the body of a tool's result.
const MAX_DEPTH = 5

function filesIn(value: Json, depth = 0): FileInfo[] {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return []
  const { id, name, media_type, size } = isObject(value) ? value : {}
  const isFile = typeof id === 'string' && id.startsWith('file_') && typeof size === 'number'
  if (isFile && typeof name === 'string' && typeof media_type === 'string') return [{ id, name, media_type, size }]
  return Object.values(value).flatMap((member) => filesIn(member, depth + 1))
}

/** The files that a step's input, output or tool calls describe. */
export function Files({ conversation, events }: { conversation: string; events: TypedStoredEvent[] }) {
  const download = useMutation({
    async mutationFn({ id, name }: FileInfo) {
      // The request needs the key, so a plain link would not do.
      const href = URL.createObjectURL(await api.files.download(conversation, id))
      Object.assign(document.createElement('a'), { href, download: name }).click()
      URL.revokeObjectURL(href)
    },
  })
  const files = [...new Map(events.flatMap(({ data }) => filesIn(data)).map((file) => [file.id, file])).values()]
  if (files.length === 0) return null
  return (
    <Part title="Files">
      <ul className="entries">
        {files.slice(0, SHOWN).map((file) => (
          <li key={file.id} className="row">
            <button type="button" className="link text" onClick={() => download.mutate(file)}>
              {file.name}
            </button>
            <span className="muted small text">
              {file.media_type} · {file.size.toLocaleString()} bytes
            </span>
          </li>
        ))}
        {files.length > SHOWN && <li className="muted">and {(files.length - SHOWN).toLocaleString()} more</li>}
      </ul>
      <ErrorBox error={download.error} />
    </Part>
  )
}
