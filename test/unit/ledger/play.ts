import { seeded } from '../simulation.ts'
import { Family } from './family.ts'
import { Schedule } from './schedule.ts'
import { randomFamily, randomWorkflow } from './workflows.ts'

const SCHEDULES_PER_WORKFLOW = 20

function rethrow(error) {
  throw error
}

/**
 * Plays the schedules with these numbers, and counts what happened in them. A number always gives the same schedule.
 * With `hasFamily`, the workflows also start children, send signals, meet rate limits and move to edited versions.
 */
export function simulate(from, count, { usesJournal = false, hasFamily = false, onFault = rethrow } = {}) {
  const totals: Record<string, number> = { schedules: 0, completed: 0, failed: 0, cancelled: 0 }
  const [generate, Player] = hasFamily ? [randomFamily, Family] : [randomWorkflow, Schedule]
  let workflow = null
  for (let number = from; number < from + count; number++) {
    const seed = Math.floor(number / SCHEDULES_PER_WORKFLOW)
    if (!workflow || number % SCHEDULES_PER_WORKFLOW === 0) workflow = generate(seeded(seed), seeded(seed + 2 ** 30))
    const schedule = new Player(workflow, seeded(~number), usesJournal)
    try {
      totals[schedule.play()]++
    } catch (cause) {
      onFault(new Error(`schedule ${number}: ${cause.message}`, { cause }), { number, workflow, schedule })
    }
    totals.schedules++
    for (const [name, amount] of Object.entries<number>(schedule.counts)) totals[name] = (totals[name] ?? 0) + amount
  }
  return totals
}
