import { type ClientOptions, pause, readJson, send } from './transport.ts'
import type { Batch } from './types.ts'

export interface BatchWaitOptions {
  /** Called with the first reading of the batch, and with each in which a count or the status has changed. */
  onProgress?: (batch: Batch) => void
  /** Stops the waiting. The batch goes on. */
  signal?: AbortSignal
  /** How often in a row to try to reconnect. There is no limit by default. */
  retries?: number
}

// The pause between readings doubles this often, to 800 ms.
const DOUBLINGS = 2

export async function waitForBatch(client: ClientOptions, path: string, options: BatchWaitOptions): Promise<Batch> {
  const { onProgress, signal, retries = Number.POSITIVE_INFINITY } = options
  let reported = ''
  for (let readings = 0; ; readings++) {
    const batch = readJson<Batch>(client, await (await send(client, 'GET', path, { signal, retries })).text())
    const progress = [batch.status, batch.matched, batch.done, batch.failed].join()
    if (progress !== reported) onProgress?.(batch)
    reported = progress
    if (batch.status === 'completed') return batch
    await pause(Math.min(readings, DOUBLINGS), signal)
  }
}
