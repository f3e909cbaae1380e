import { readFileSync } from 'node:fs'
import { Validator } from '@cfworker/json-schema'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import type { Json } from '../../src/base/json.ts'
import { builtinHandlers } from '../../src/builtins/handlers.ts'
import { callContext } from './builtin-context.ts'

const read = (path: string) => parse(readFileSync(new URL(`../../workflows/${path}.yaml`, import.meta.url), 'utf8'))

const text = { text: 'Tim Cook is not happy about the $5 fee in Paris today.' }
const check = { output: { total: 1 }, input: 'total', outputs: { quote: { total: 2 } }, node: 'bill' }
const samples: Record<string, Json> = {
  emotion: text,
  entities: text,
  forward_chain: parse('{ facts: [a], rules: [{ if: a, then: [b] }], goal: b }'),
  summarize_reasoning: { chain: [{ conclusion: 'b', rule: 'rule 1', premises: ['a'] }], goal: null },
  completeness: check,
  relevance: check,
  coherence: check,
}

it.each(Object.entries(samples))('%s keeps to its manifest', async (name, input) => {
  const manifest = read(`protocols/${name}`)
  const handler = await builtinHandlers[manifest.code]?.()
  const output = await handler?.default(input as never, callContext())
  expect(manifest).toMatchObject({ name, idempotent: true })
  expect(new Validator(manifest.input, '2020-12').validate(input).errors).toEqual([])
  expect(new Validator(manifest.output, '2020-12').validate(output).errors).toEqual([])
})

it('full_reasoning accepts exactly what forward_chain does', () => {
  expect(read('full_reasoning').input).toEqual(read('protocols/forward_chain').input)
})
