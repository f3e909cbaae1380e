import { isObject } from '../../base/json.ts'
import type { RunListing } from '../../client/index.ts'
import { Bubble } from './Bubble.tsx'
import { useTurnRun } from './history.ts'

/** A message joins the history only when its turn starts. Until then it is in the run's input. */
export function UnstartedMessage({ run }: { run: RunListing }) {
  const input = useTurnRun(run, true).data?.input
  if (!isObject(input)) return <Bubble from="user" text="…" />
  const count = Array.isArray(input.files) ? input.files.length : 0
  const files = count > 0 && `(with ${count} ${count === 1 ? 'file' : 'files'})`
  return <Bubble from="user" text={[input.text, files].filter(Boolean).join('\n')} />
}
