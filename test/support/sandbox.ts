import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Placed } from '../../sandbox/shop.ts'
import { joinSandbox, runSandbox, type SandboxMode } from '../../src/cli/dev/sandbox.ts'
import type { Action } from '../../src/commerce/beckn/model.ts'
import type { Untyped } from './client.ts'
import { startRondo, type Vars } from './server.ts'

/** `transaction` is the id on the wire. A search has no `seller`. */
export type Received = { action: Action; transaction: string; message_id: string; seller?: string; body: Untyped }
export type Sandbox = Awaited<ReturnType<typeof startSandbox>>

type Options = { stageSeconds?: number; network?: SandboxMode }

/** Orders move on only by `advance`, unless `stageSeconds` is given. */
export async function startSandbox({ stageSeconds = 0, network }: Options = {}) {
  const stateDir = await mkdtemp(join(tmpdir(), 'rondo-sandbox-'))
  let running = await runSandbox(stateDir, { stageSeconds, network })
  const { url } = running

  async function call(path: string, body?: object): Promise<Untyped> {
    // A kept connection could be one that a restart has closed.
    const headers = { connection: 'close' }
    return (await fetch(url + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) })).json()
  }

  /** The verified requests that it has received, oldest first. */
  async function requests(filter: Partial<Pick<Received, 'action' | 'transaction'>> = {}): Promise<Received[]> {
    const all = await call('/requests')
    return all.filter((request) => Object.entries(filter).every(([key, value]) => request[key] === value))
  }

  return {
    url,
    requests,
    /** The bodies of its callbacks, oldest first. */
    callbacks: (): Promise<Untyped[]> => call('/callbacks'),
    orders: (): Promise<Placed[]> => call('/orders'),
    /** Moves an order on one stage, which sends an unsolicited `on_status`. The fourth completes it, or for goods on ONDC the sixth. */
    advance: (id: string): Promise<Placed> => call('/advance', { order_id: id }),
    /** Keeps back the callbacks to these actions until `release`. */
    hold: (...actions: Action[]) => call('/controls', { hold: actions }),
    release: () => call('/controls', { hold: [] }),
    /** Adds rupees to every quote from now on. A confirm at another price is declined with 40003. */
    surcharge: (rupees: number) => call('/controls', { surcharge: rupees }),
    /** Crashes, then starts on the same port and state. */
    async restart() {
      await running.stop()
      running = await runSandbox(stateDir, { stageSeconds, network, port: Number(new URL(url).port) })
    },
    stop: () => running.stop().finally(() => rm(stateDir, { recursive: true, force: true })),
  }
}

export async function startWithSandbox(vars: Vars = {}, options: Options & { entry?: string } = {}) {
  const [sandbox, rondo] = await Promise.all([startSandbox(options), startRondo({ entry: options.entry })])
  // Rondo's address is a setting, and is known only once it has a port.
  await rondo.restart({
    vars: { ...(await joinSandbox(sandbox.url, rondo.url, options.network)), BECKN_SEARCH_WINDOW: '1500ms', ...vars },
  })
  return { rondo, sandbox, stop: async () => void (await Promise.all([rondo.stop(), sandbox.stop()])) }
}
