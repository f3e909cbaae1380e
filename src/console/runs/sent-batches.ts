import { useMutation } from '@tanstack/react-query'
import { useState } from 'react'
import type { BatchRequest } from '../../client/index.ts'
import { api } from '../api.ts'
import { newId } from '../once.ts'
import { saved } from '../saved.ts'
import type { Action } from './actions.ts'

/** A batch that was confirmed in this tab. It has its `request` until the server has answered with its `batchId`. */
export type SentBatch = { id: string; action: Action; count: number; request?: BatchRequest; batchId?: string }

export type SentBatches = ReturnType<typeof useSentBatches>

/** A request is saved before it is sent, so that after a lost reply or a reload it can be sent again as the same one. */
export function useSentBatches() {
  const store = saved<SentBatch[]>('batches', 'sessionStorage')
  const [all, setAll] = useState(() => store.read() ?? [])
  const [openId, open] = useState<string>()
  function change(to: (all: SentBatch[]) => SentBatch[]) {
    const changed = to(store.read() ?? [])
    store.write(changed)
    setAll(changed)
  }
  const sending = useMutation({
    async mutationFn({ request, ...sent }: SentBatch) {
      if (!request) return
      // Unlike that of `sendOnce`, this key outlasts the answer, which may come after the screen was left and opened again.
      const { id: batchId } = await api.batches.create(request, { idempotencyKey: sent.id })
      change((all) => all.map((each) => (each.id === sent.id ? { ...sent, batchId } : each)))
    },
  })
  return {
    all,
    openId,
    open,
    sending,
    start(request: BatchRequest) {
      const sent = { id: newId(), action: request.action, count: request.filter.ids?.length ?? 0, request }
      change((all) => [...all, sent])
      open(sent.id)
      sending.mutate(sent)
    },
    dismiss: (id: string) => change((all) => all.filter((each) => each.id !== id)),
  }
}
