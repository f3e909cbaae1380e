// Plays schedules of the ledger simulation: npm run simulate -- [count] [first] [--family]
import { simulate } from '../test/unit/ledger/play.ts'

const BATCH = 10_000
const given = process.argv.slice(2)
const hasFamily = given.includes('--family')
const [count = 100_000, first = 0, ...rest] = given.filter((word) => word !== '--family').map(Number)
if (rest.length > 0 || ![count, first].every((number) => Number.isSafeInteger(number) && number >= 0)) {
  console.error('Usage: npm run simulate -- [count] [first] [--family], with whole numbers')
  process.exit(2)
}

const totals: Record<string, number> = {}
let faults = 0

function onFault(error: Error) {
  faults++
  console.log(error.message)
}

for (let done = 0; done < count; done += BATCH) {
  const batch = simulate(first + done, Math.min(BATCH, count - done), { hasFamily, onFault })
  for (const [name, amount] of Object.entries(batch)) totals[name] = (totals[name] ?? 0) + amount
  console.error(`${totals.schedules} of ${count}`)
}
console.log({ ...totals, faults })
process.exitCode = faults > 0 ? 1 : 0
