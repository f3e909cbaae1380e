import type { TypedStoredEvent } from '../../client/index.ts'
import { Files as FileList, FilesHome } from '../ui/Files.tsx'
import { filesIn } from '../ui/file-info.ts'
import { Part } from './Part.tsx'

const SHOWN = 20

/** The files that a step's input, output or tool calls describe. */
export function Files({ conversation, events }: { conversation: string; events: TypedStoredEvent[] }) {
  const files = filesIn(events.map(({ data }) => data))
  if (files.length === 0) return null
  return (
    <Part title="Files">
      <FilesHome value={conversation}>
        <FileList files={files.slice(0, SHOWN)} />
      </FilesHome>
      {files.length > SHOWN && <p className="muted">and {(files.length - SHOWN).toLocaleString()} more</p>}
    </Part>
  )
}
