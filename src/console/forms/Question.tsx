import { stringifyJson } from '../../base/json-text.ts'
import type { OpenRequest } from '../../client/index.ts'

export const HEADINGS = { human: 'Needs an answer', signal: 'Waits for a signal', timer: 'Waits for a time' }

/** What a request asks, of whom and until when. */
export function Question({ request: { kind, path, by, deadline, tool, prompt } }: { request: OpenRequest }) {
  return (
    <>
      <p className="request-about">
        <strong>{HEADINGS[kind]}</strong>
        <code>{path}</code>
        {by && kind === 'human' && <span>from {by === 'user' ? 'the user' : by.join(' or ')}</span>}
        {deadline && (
          <span>
            until{' '}
            <time dateTime={deadline}>
              {new Date(deadline).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
            </time>
          </span>
        )}
      </p>
      {tool ? (
        <>
          <p className="request-prompt">
            Allow a call to <code>{tool.name}</code> with this input?
          </p>
          <pre className="request-input">{stringifyJson(tool.input, null, 2)}</pre>
        </>
      ) : (
        prompt && <p className="request-prompt">{prompt}</p>
      )}
    </>
  )
}
