import { parseArgs } from 'node:util'
import { storm } from './chaos/storm.ts'

const FULL_LENGTH_KILLS = 200

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '200' },
    kills: { type: 'string', default: '20' },
    seed: { type: 'string', default: '1' },
  },
})
const [runs, kills, seed] = [Number(values.runs), Number(values.kills), Number(values.seed)]
if (![runs, kills, seed].every((value) => Number.isInteger(value) && value > 0)) {
  console.error('--runs, --kills and --seed each take a whole number above zero.')
  process.exit(2)
}

console.log(`${runs} runs at once, ${kills} kills, seed ${seed}`)
const report = await storm({ runs, kills, seed, onKill: (count) => console.error(`kill ${count}`) })
for (const [heading, counts] of Object.entries(report)) {
  console.log(`\n${heading}`)
  for (const [name, count] of Object.entries(counts)) console.log(`  ${name.padEnd(44)}${count}`)
}

const missed = Object.entries(report.situations).flatMap(([name, count]) => (count === 0 ? name : []))
if (missed.length > 0)
  console.error(`These never occurred, so were not tested: ${missed.join('; ')}. Raise --runs or --kills.`)
// A short storm may miss a rare situation by chance, but must at least cut a call.
const isVacuous = kills >= FULL_LENGTH_KILLS ? missed.length > 0 : report.situations['calls cut by a kill'] === 0
process.exitCode = isVacuous || Object.values(report.faults).some((count) => count > 0) ? 1 : 0
