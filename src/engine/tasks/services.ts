import { toText } from '../../base/json.ts'
import { checkSize } from '../../base/size.ts'
import type { MemoryUse } from '../../graph/memory-use.ts'
import type { Scope } from '../../graph/template.ts'
import { type RecallRequest, SERVICES, type StoreRequest } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import type { Call, Task } from '../records.ts'

const RETRIES = 2
const QUERY_LENGTH = 10_000

type Fields = Pick<Call, 'protocol' | 'purpose' | 'timeoutMs'> &
  Partial<Pick<Call, 'input' | 'index' | 'model' | 'retries'>>

/** Spawns an internal call, such as to a model or to memory. It has no `on_failure`, so it gets retries of its own. */
export function callService(m: Machine, parent: Task, fields: Fields): void {
  const id = m.newId()
  m.spawn(
    { kind: 'call', parent: parent.id, input: null, key: `${fields.purpose}${id}`, retries: RETRIES, ...fields },
    id,
  )
}

export function startRecall(
  m: Machine,
  parent: Task,
  read: NonNullable<MemoryUse['read']>,
  scope: Scope,
  timeoutMs: number,
): void {
  const input: RecallRequest = {
    query: toText(m.evaluate(read.query, scope)).slice(0, QUERY_LENGTH),
    limit: read.limit,
    scopes: [read.scope],
  }
  callService(m, parent, { protocol: SERVICES.recall, purpose: 'recall', input, timeoutMs })
}

export function startStore(
  m: Machine,
  parent: Task,
  write: NonNullable<MemoryUse['write']>,
  scope: Scope,
  timeoutMs: number,
): void {
  const input: StoreRequest = { text: toText(m.evaluate(write.text, scope) ?? ''), scope: write.scope }
  checkSize(input, 'the memory')
  callService(m, parent, { protocol: SERVICES.store, purpose: 'store', input, timeoutMs })
}
