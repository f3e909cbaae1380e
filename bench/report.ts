import { availableParallelism, cpus } from 'node:os'
import { type Measure, median, type Scenario } from './scenario.ts'
import { systems } from './systems/index.ts'

/** A measure with each side's samples, in the order of the sides. */
export type Row = Measure & { table: Scenario['table']; sides: Map<string, number[]> }

const format = (value: number) =>
  value.toLocaleString('en', value < 10 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })

function figure(values: number[], unit: string): string {
  const [least, most] = [Math.min(...values), Math.max(...values)].map(format)
  return `${format(median(values))} ${median(values) === 1 && unit === 'requests' ? 'request' : unit}${least === most ? '' : ` (${least}–${most})`}`
}

function table(title: string, head: string[], rows: string[][]): string[] {
  if (rows.length === 0) return []
  const lines = [head, head.map((_, index) => (index === 0 ? '---' : '---:')), ...rows]
  return [`### ${title}`, lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')]
}

/** Rondo beside those of `rivals` that ran. All the systems in one table would be too wide to read. */
function comparison(title: string, rows: Row[], rivals: { name: string }[]): string[] {
  const names = [systems.rondo, ...rivals]
    .map(({ name }) => name)
    .filter((name) => rows.some(({ sides }) => sides.has(name)))
  function cell({ unit, sides }: Row, name: string) {
    const [own] = sides.values()
    const values = sides.get(name)
    if (!values || values.some(Number.isNaN)) return '–'
    return figure(values, unit) + (values === own ? '' : `, **${format(median(values) / median(own))}×**`)
  }
  return table(
    title,
    ['Work', ...names],
    rows.map((row) => [row.name, ...names.map((name) => cell(row, name))]),
  )
}

function growth({ name, unit, sides }: Row): string[] {
  const [full, tenth] = sides.values()
  return [name, figure(tenth, unit), figure(full, unit), `${format(median(full) / median(tenth))}×`]
}

function verdicts({ name, unit, sides, targets = [] }: Row): string[][] {
  const [own] = sides.values()
  return targets
    .filter(({ of }) => !of || sides.has(of))
    .map(({ text, atMost, of }) => {
      const found = median(own) / (of ? median(sides.get(of) ?? []) : 1)
      const share = found < 1 ? `1/${format(1 / found)} of it` : `${format(found)} times it`
      return [name, text, of ? share : `${format(found)} ${unit}`, found <= atMost ? 'Yes' : '**No**']
    })
}

export function report(rows: Row[]): string {
  const rowsOf = (table: Row['table']) => rows.filter((row) => row.table === table)
  const alone = ({ name, unit, sides }: Row) => [name, figure([...sides.values()][0], unit)]
  const { floor, restate, dbos, shipped, fsync, workflows } = systems
  const others = [shipped, fsync, workflows]
  const hasOthers = rows.some(({ sides }) => others.some(({ name }) => sides.has(name)))
  return [
    `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}. ` +
      'Medians, with the range in brackets. A bold ratio is to Rondo, which leads where it is above 1.',
    ...comparison('Side by side', rowsOf('peers'), [floor, restate, dbos]),
    ...(hasOthers ? comparison('Beside LangGraph and Workflows', rowsOf('peers'), others) : []),
    ...table('Rondo alone', ['Work', 'Rondo'], rowsOf('alone').map(alone)),
    ...table('Ten times the size', ['Work', 'A tenth', 'Full size', 'Growth'], rowsOf('tenfold').map(growth)),
    ...table('Targets', ['Work', 'Target', 'Rondo', 'Reached'], rows.flatMap(verdicts)),
  ].join('\n\n')
}
