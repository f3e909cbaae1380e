import { createClient } from '../../test/support/client.ts'

/** Every system has these four; `work.ts` says what each must answer. */
export type Workflow = 'loop' | 'fan' | 'calls' | 'turn'

export interface System {
  stateDir: string
  /** Gives the finished run's output. Without a `conversation`, the run gets a new one. */
  run(workflow: Workflow, input: object, conversation?: string): Promise<unknown>
  /** Resolves when what the system put off until after its answers is done. */
  settle?(): Promise<void>
  /** Resolves when it has no timer left either. */
  drain?(): Promise<void>
  /** The bytes stored, or NaN if that cannot be told. Without this, it is those of the SQLite files in `stateDir`. */
  size?(): Promise<number>
  stop(): Promise<unknown>
}

/** The peers all take `POST /<workflow>/<conversation>`, to which Restate adds a handler. */
export function runAt(url: string, handler = ''): System['run'] {
  const client = createClient(url)
  return async (workflow, input, conversation = crypto.randomUUID()) => {
    const { status, body } = await client.post(`/${workflow}/${conversation}${handler}`, input)
    if (status !== 200) throw new Error(`${workflow} answered ${status}: ${JSON.stringify(body)}`)
    return body
  }
}
