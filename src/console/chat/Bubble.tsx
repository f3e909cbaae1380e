import type { FileInfo } from '../../client/index.ts'
import { Files } from '../ui/Files.tsx'
import { Markdown } from './Markdown.tsx'

/** Only a model writes Markdown. What a user, a seller or a workflow says is shown as it is. */
export function Bubble({
  from,
  text,
  files = [],
}: {
  from: 'user' | 'model' | 'workflow'
  text: string
  files?: FileInfo[]
}) {
  return (
    <div className={`bubble bubble-${from === 'user' ? 'user' : 'assistant'}`}>
      <span className="sr-only">{from === 'user' ? 'You: ' : 'Rondo: '}</span>
      {text && (from === 'model' ? <Markdown text={text} /> : <p className="text">{text}</p>)}
      <Files files={files} />
    </div>
  )
}
