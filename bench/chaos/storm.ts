import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../../test/support/client.ts'
import { startRondo } from '../../test/support/server.ts'
import { type Accepted, audit } from './audit.ts'
import { startBank } from './bank.ts'
import { createCaller, isEnding } from './caller.ts'
import { createCounts } from './counts.ts'
import { startLedger } from './ledger.ts'
import { auditLinked } from './linked-audit.ts'
import { keepLinkedRunsGoing } from './linked-runs.ts'
import { linkedProtocolsFor, linkedWorkflows, triggers } from './linked-workflows.ts'
import { startModel } from './model.ts'
import { createOperator } from './operator.ts'
import { bankProtocolsFor, clerk, payingKinds, wide } from './paying-workflows.ts'
import { kinds, protocolsFor } from './workflows.ts'
import { startWorld } from './world.ts'

export type StormOptions = { runs: number; kills: number; seed: number; onKill?: (count: number) => void }

const PATIENCE_MS = 120_000
const FOLLOW_ONE_IN = 5
// Some situations take several calls in a row that no kill cuts, so some kills come after a lull.
const LULL_ONE_IN = 5
const LULL_CALLS_PER_RUN = 4
const RUNS_PER_FAMILY = 6
const LONGEST_WARNING_MS = 300
const MIX = [...kinds, ...payingKinds]

function seeded(seed: number): () => number {
  let state = seed >>> 0
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return state / 2 ** 32
  }
}

/**
 * Keeps `runs` runs, one wide map and the linked runs under way through `kills` crashes. Endings are learnt from callbacks, so most runs
 * get no request that could wake them until all is over.
 */
export async function storm({ runs, kills, seed, onKill }: StormOptions) {
  const counts = createCounts()
  /** The number of each finished run's last event. */
  const ended = new Map<string, number>()
  const world = await startWorld(seeded(seed + 1), async (event, workflow) => {
    if (isEnding(event)) {
      const isPaying = payingKinds.some(({ definition }) => definition.name === workflow)
      if (!isPaying || (await operate(event))) ended.set(event.run_id, event.seq)
    } else if (event.data.kind === 'human')
      caller.post(`/v1/runs/${event.run_id}/answers`, { request_id: event.data.id, value: true }, 'answer')
  })
  const bank = await startBank(seeded(seed + 2), world.counts, counts)
  const model = await startModel(seeded(seed + 3), bank, counts)
  const ledger = await startLedger(seeded(seed + 5))
  const stopServices = () => Promise.all([ledger.stop(), world.stop(), bank.stop(), model.stop()])
  const rondo = await startRondo({ vars: model.vars }).catch(async (error) => {
    await stopServices()
    throw error
  })
  const caller = createCaller(rondo)
  const operate = createOperator(seeded(seed + 4), caller, bank, counts)
  const accepted: Accepted[] = []
  const killTimes: number[] = []
  let started = 0
  let isKillNear = false
  let giveUpAt = Number.POSITIVE_INFINITY

  const phase = {
    isKillNear: () => isKillNear,
    isKilling: () => giveUpAt === Number.POSITIVE_INFINITY,
    isPatient: () => Date.now() < giveUpAt,
  }

  async function keepOneGoing(choices: Accepted['kind'][]) {
    while (phase.isKilling()) {
      const number = started++
      const kind = choices[number % choices.length] as Accepted['kind']
      const workflow = kind.definition.name
      const request = { workflow, callback_url: `${world.url}/callback?workflow=${workflow}` }
      const answer = await caller.post('/v1/runs', request, `run ${number}`)
      if (!answer) return
      if (answer.status !== 202) throw new Error(`a run was refused: ${JSON.stringify(answer.body)}`)
      const run: Accepted = { id: answer.body.id, kind, streamed: number % FOLLOW_ONE_IN === 0 ? [] : undefined }
      accepted.push(run)
      const { id, streamed } = run
      const isOver = () => ended.has(id) && (!streamed || streamed.at(-1)?.seq === ended.get(id))
      // A paying run may go on after a failure.
      if (streamed) caller.follow(id, streamed, 'payments' in kind ? isOver : () => streamed.some(isEnding))
      while (!isOver() && phase.isPatient()) await sleep(50)
    }
  }

  async function keepKilling() {
    const random = seeded(seed)
    const patiently = { timeoutMs: PATIENCE_MS }
    await until(() => accepted.length >= runs, patiently)
    for (let count = 1; count <= kills; count++) {
      // Counted in calls, so that a kill meets work in flight on a machine of any speed.
      const callsPerRun = count % LULL_ONE_IN === 1 ? LULL_CALLS_PER_RUN : 0.25 + random()
      const moment = world.counts.arrived + runs * callsPerRun
      await until(() => world.counts.arrived >= moment, patiently)
      isKillNear = true
      await sleep(random() * LONGEST_WARNING_MS)
      await until(() => world.counts.open > 0, patiently)
      isKillNear = false
      killTimes.push(Date.now())
      await caller.crash()
      onKill?.(count)
    }
    giveUpAt = Date.now() + PATIENCE_MS
  }

  try {
    for (const protocol of [
      ...protocolsFor(world.url),
      ...bankProtocolsFor(bank.url),
      ...linkedProtocolsFor(ledger.url),
    ])
      await rondo.publish('protocols', protocol)
    await rondo.publish('roles', clerk)
    for (const { definition } of [...MIX, wide]) await rondo.publish('workflows', definition)
    for (const definition of linkedWorkflows) await rondo.publish('workflows', definition)
    for (const trigger of triggers) await rondo.publish('triggers', trigger)
    const [linked] = await Promise.all([
      keepLinkedRunsGoing(Math.ceil(runs / RUNS_PER_FAMILY), { caller, ledger, random: seeded(seed + 6) }, phase),
      keepKilling(),
      keepOneGoing([wide]),
      ...Array.from({ length: runs }, () => keepOneGoing(MIX)),
    ])
    const listed = await auditLinked({ rondo, ledger, counts, killTimes }, linked, giveUpAt - Date.now())
    const report = await audit({ rondo, world, bank, counts, killTimes }, accepted, new Set(ended.keys()))
    return { ...report, load: { ...report.load, 'runs in all, with children and alerts': listed } }
  } finally {
    giveUpAt = 0
    caller.close()
    await Promise.all([rondo.stop(), stopServices()])
  }
}
