import { readFile, writeFile } from 'node:fs/promises'
import { parseArgs } from 'node:util'
import { exitWithError } from '../scripts/launch/process.js'
import { measure } from './measure.ts'
import { type Row, report } from './report.ts'
import { timed } from './scenario.ts'
import { alone } from './scenarios/alone.ts'
import { billing } from './scenarios/billing.ts'
import { peers } from './scenarios/peers.ts'
import { tenant } from './scenarios/tenant.ts'
import { tenfold } from './scenarios/tenfold.ts'
import { systems } from './systems/index.ts'

const PAGE = new URL('../docs/performance.md', import.meta.url)
const FIGURES = /(?<=<!-- figures -->).*(?=<!-- \/figures -->)/s

function refuse(message: string): never {
  console.error(message)
  process.exit(2)
}

const { positionals, values: flags } = parseArgs({
  allowPositionals: true,
  options: { write: { type: 'boolean' }, rondo: { type: 'boolean' }, against: { type: 'string' } },
})
const words = positionals.map((word) => word.toLowerCase())
if (flags.write && (words.length > 0 || flags.rondo || flags.against))
  refuse('--write replaces every figure, so it needs a whole run.')

const names = Object.values(systems).map(({ name }) => name)
function named(word: string) {
  const found = names.filter((name) => name.toLowerCase().includes(word))
  return found.length > 0 ? found : refuse(`No system is named "${word}". They are: ${names.join(', ')}.`)
}
const rivals = flags.rondo ? [] : (flags.against?.toLowerCase().split(',').flatMap(named) ?? names)
const compared = new Set([systems.rondo.name, ...rivals])

const scenarios = [...peers, ...alone, ...billing, ...tenfold, ...tenant]
const labels = scenarios.map(({ table, measures }) => `${table}: ${measures.map(({ name }) => name).join('; ')}`)
const isChosen = (label: string) => words.length === 0 || words.some((word) => label.toLowerCase().includes(word))
if (!labels.some(isChosen)) refuse(`No row holds "${words.join('" or "')}". They are:\n${labels.join('\n')}`)

if (scenarios.some(({ table }, index) => table === 'peers' && isChosen(labels[index]))) {
  for (const system of Object.values(systems)) {
    const obstacle = compared.has(system.name) && 'install' in system && (await system.install().catch(exitWithError))
    if (!obstacle) continue
    console.error(`${system.name} is left out: ${obstacle}.`)
    compared.delete(system.name)
  }
}

const rows: Row[] = []
for (const [index, scenario] of scenarios.entries()) {
  if (!isChosen(labels[index])) continue
  const { table, measures } = scenario
  const sides = scenario.sides.filter(({ name }) => table !== 'peers' || compared.has(name))
  const { ms, result } = await timed(() => measure({ ...scenario, sides }))
  console.error(`${Math.round(ms / 1_000)} s: ${measures[0].name}`)
  for (const [column, measured] of measures.entries()) {
    const samples = sides.map(({ name }, side) => [name, result[side].map((sample) => sample[column])] as const)
    rows.push({ ...measured, table, sides: new Map(samples) })
  }
}

const figures = report(rows)
console.log(figures)
if (flags.write) {
  const page = await readFile(PAGE, 'utf8')
  await writeFile(
    PAGE,
    page.replace(FIGURES, () => `\n\n${figures}\n\n`),
  )
}
