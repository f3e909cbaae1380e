// Scores how sentences are read with no model. docs/sentences.md describes the file and what counts as right.
// node bench/sentences.ts <file.jsonl> [--part a|b] [--kind ride,food] [--everywhere] [--misses] [--api]
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { faultOf, type Line } from './sentences/score.ts'
import { WITH_ORDER } from './sentences/situations.ts'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    part: { type: 'string' },
    kind: { type: 'string' },
    everywhere: { type: 'boolean' },
    misses: { type: 'boolean' },
    api: { type: 'boolean' },
  },
})
const [file] = positionals
if (!file || !['a', 'b', undefined].includes(values.part)) {
  console.error(
    'Usage: node bench/sentences.ts <file.jsonl> [--part a|b] [--kind ride,food] [--everywhere] [--misses] [--api]',
  )
  process.exit(2)
}

const partOf = (text: string) => (createHash('sha256').update(text).digest()[0] % 2 === 0 ? 'a' : 'b')
const lines: Line[] = readFileSync(file, 'utf8')
  .split('\n')
  .filter((line) => line.trim())
  .map((line) => JSON.parse(line))
  .filter(
    ({ text, kind }) =>
      (values.part ?? partOf(text)) === partOf(text) && (values.kind ?? kind).split(',').includes(kind),
  )

const { start } = await (values.api ? import('./sentences/served.ts') : import('./sentences/simulated.ts'))
const { converse, atOnce, stop } = await start()
const tally = new Map<string, { right: number; all: number }>()

async function score(line: Line) {
  const faults: string[] = []
  for (const situation of values.everywhere ? WITH_ORDER : [line.situation]) {
    const fault = await faultOf({ ...line, situation }, await converse(situation))
    if (fault) faults.push(`    ${situation}: ${fault}`)
  }
  const { right, all } = tally.get(line.kind) ?? { right: 0, all: 0 }
  tally.set(line.kind, { right: right + Number(faults.length === 0), all: all + 1 })
  if (faults.length > 0 && values.misses) console.log([`${line.kind}: ${line.text}`, ...faults].join('\n'))
}

try {
  const waiting = lines.values()
  await Promise.all(
    Array.from({ length: atOnce }, async () => {
      for (const line of waiting) await score(line)
    }),
  )
} finally {
  await stop()
}
for (const [kind, { right, all }] of tally)
  console.log(`${kind.padEnd(10)} ${`${right}/${all}`.padStart(11)} ${((100 * right) / all).toFixed(1).padStart(6)}%`)
