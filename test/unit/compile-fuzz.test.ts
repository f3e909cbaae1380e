import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { Report } from '../../src/base/issue.ts'
import { compileSource } from '../../src/graph/compile.ts'
import { buildManifest } from '../../src/graph/manifest.ts'
import { toMermaid } from '../../src/graph/mermaid.ts'
import { readSource } from '../../src/graph/source.ts'
import { buildTrigger } from '../../src/graph/trigger.ts'
import { EVERYTHING, MANIFEST, REVIEW, TRIGGERS } from './compile-samples.ts'
import { seeded } from './simulation.ts'

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 300)
const ODD = [null, true, 0, -1, 1.5, '', 'start', 'end', '__proto__', 'constructor', '${', '${ x. }', [], {}, [null]]
const MARKS = [...'{}[]:,"\'#!&*|>-?%@\t\n \\', '${', '---\n', '&a ', '*a ', '? ', '\ud800', '\x1f']

const builtBy = (build) => (source) => {
  const report = new Report(source.locate)
  return report.result(build(source.value, report))
}

function workflow(source) {
  const result = compileSource(source, {
    protocols: ['p', 'drafter', 'backup_drafter', 'fact_check', 'tone_check'],
    workflows: ['undo'],
  })
  if (result.ok) toMermaid(result.value)
  return result
}

const slotsOf = (value) =>
  typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
    : []

function mutateValue(text, random) {
  const value = parse(text)
  for (let count = 1 + random.below(3); count > 0; count--) {
    const slots = slotsOf(value)
    const [[holder, key], [other, otherKey]] = [random.pick(slots), random.pick(slots)]
    const member = structuredClone(random.pick([random.pick(ODD), other[otherKey] ?? null, otherKey]))
    const target = random.chance(0.7) ? key : random.pick([otherKey, '__proto__', 'constructor'])
    if (random.chance(0.2)) delete holder[key]
    else Object.defineProperty(holder, target, { value: member, enumerable: true, configurable: true })
  }
  return JSON.stringify(value)
}

function mutateText(text, random) {
  const at = random.below(text.length)
  return text.slice(0, at) + random.pick(MARKS) + text.slice(at + random.pick([0, 1, 5, 60]))
}

it.each([
  ['a workflow', REVIEW, workflow],
  ['every node type', EVERYTHING, workflow],
  ['a manifest', MANIFEST, builtBy(buildManifest)],
  ...TRIGGERS.map((text) => ['a trigger', text, builtBy(buildTrigger)]),
])('%s, however damaged, is accepted or refused with a reason', (_, text, build) => {
  expect(build(readSource(text).value).errors).toBeUndefined()
  for (let seed = 0; seed < ROUNDS; seed++) {
    const damaged = (seed % 3 ? mutateValue : mutateText)(text, seeded(seed))
    expect(() => {
      const read = readSource(damaged)
      const { ok, errors } = read.ok ? build(read.value) : read
      if (!ok) expect(errors[0].message).not.toMatch(/undefined|\[object|^Invalid input|^$/)
    }, `seed ${seed}: ${damaged}`).not.toThrow()
  }
})
