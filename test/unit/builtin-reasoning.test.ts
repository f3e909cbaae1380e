import { describe, expect, it } from 'vitest'
import forwardChain, { type Problem } from '../../src/builtins/forward-chain.ts'
import summarize from '../../src/builtins/summarize-reasoning.ts'
import { callContext, failureOf } from './builtin-context.ts'

const rule = (conditions: string | string[], then: string | string[]) => ({ if: conditions, then })
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index))
const reason = (problem: Problem) => forwardChain(problem, callContext())
const backwardChain = (length: number) => times(length, (i) => rule(`step ${i} holds`, `step ${i + 1} holds`)).reverse()

const socrates = {
  facts: ['Socrates is human', 'Fido is a dog'],
  rules: [
    rule('?x is mortal', '?x will die'),
    { ...rule('?x is human', '?x is mortal'), name: 'mortality' },
    rule('?x is a dog', '?x barks'),
  ],
}

describe('forward_chain', () => {
  it('derives to a fixed point, streams each conclusion and proves the goal', () => {
    const context = callContext()
    const mortal = { conclusion: 'Socrates is mortal', rule: 'mortality', premises: ['Socrates is human'] }
    const barks = { conclusion: 'Fido barks', rule: 'rule 3', premises: ['Fido is a dog'] }
    const dies = { conclusion: 'Socrates will die', rule: 'rule 1', premises: ['Socrates is mortal'] }
    expect(forwardChain({ ...socrates, goal: '?who will die' }, context)).toEqual({
      conclusions: ['Socrates is mortal', 'Fido barks', 'Socrates will die'],
      chain: [mortal, barks, dies],
      goal: { statement: '?who will die', proved: true, fact: 'Socrates will die', proof: [mortal, dies] },
    })
    expect(context.streamed).toEqual(['Socrates is mortal\n', 'Fido barks\n', 'Socrates will die\n'])
  })

  it('tells a given goal from an unproved or absent one', () => {
    expect(reason({ ...socrates, goal: 'Fido is a dog' }).goal).toMatchObject({ proved: true, proof: [] })
    expect(reason({ ...socrates, goal: 'Fido is mortal' }).goal).toMatchObject({ proved: false, fact: null, proof: [] })
    expect(reason(socrates).goal).toBeNull()
  })

  it.each([
    ['needs every condition', ['a'], [rule(['a', 'b'], 'c')], []],
    ['draws several conclusions', ['a', 'b'], [rule(['a', 'b'], ['c', 'd'])], ['c', 'd']],
    ['ends on a cycle', ['a'], [rule('a', 'b'), rule('b', 'a')], ['b']],
    ['ignores case, spacing and a full stop', [' Ann  IS here. '], [rule('?X is here', '?x waves')], ['Ann waves']],
    ['binds one word only', ['Mary Ann is here'], [rule('?x is here', '?x waves')], []],
    ['binds a variable once', ['a likes b', 'c likes c'], [rule('?x likes ?x', '?x is vain')], ['c is vain']],
    ['uses one fact twice', ['p a'], [rule(['p ?x', 'p ?y'], '?x meets ?y')], ['a meets a']],
    [
      'reads brackets',
      ['parent(a, b)', 'parent(b,c)'],
      [rule(['parent(?x,?y)', 'parent(?y,?z)'], 'grand(?x, ?z)')],
      ['grand(a, c)'],
    ],
    [
      'reads possessives',
      ['Bob’s car is red'],
      [rule("?x's car is red", "?x's taste is loud")],
      ["Bob's taste is loud"],
    ],
    ['copies any word as it is', ['$& is __proto__'], [rule('?x is ?y', '?y has ?x')], ['__proto__ has $&']],
  ])('%s', (_name, facts, rules, conclusions) => {
    expect(reason({ facts, rules }).conclusions).toEqual(conclusions)
  })

  it('finds a whole transitive closure', () => {
    const facts = times(40, (i) => `n${i} precedes n${i + 1}`)
    const rules = [rule(['?a precedes ?b', '?b precedes ?c'], '?a precedes ?c')]
    expect(reason({ facts, rules }).conclusions).toHaveLength((40 * 39) / 2)
  })

  it('follows 10,000 rules given in reverse order', () => {
    const { goal } = reason({ facts: ['step 0 holds'], rules: backwardChain(10_000), goal: 'step 10000 holds' })
    expect(goal?.proof).toHaveLength(10_000)
  })

  it('follows 10,000 rules with variables given in reverse order', () => {
    const rules = times(10_000, (i) => rule(`?x is at ${i}`, `?x is at ${i + 1}`)).reverse()
    expect(reason({ facts: ['Ann is at 0'], rules }).conclusions.at(-1)).toBe('Ann is at 10000')
  })

  const items = times(200, (i) => `item ${i}`)
  it.each([
    [
      'invalid_input',
      'rules[0].then: "?x likes ?y" uses ?y, which no condition binds',
      [],
      rule('?x is here', '?x likes ?y'),
    ],
    ['invalid_input', 'facts[0] is empty', ['  '], rule('a', 'b')],
    ['limit_exceeded', '10,000 conclusions', items, rule(['item ?a', 'item ?b'], '?a meets ?b')],
    [
      'limit_exceeded',
      '3,000,000 units of matching work',
      items,
      rule(['item ?a', 'item ?b', 'item ?c', 'absent'], 'done'),
    ],
    ['limit_exceeded', '1,300,000 bytes', items, rule(['item ?a', 'item ?b'], `?a ?b ${'x'.repeat(400)}`)],
    ['limit_exceeded', '500 characters', ['x'.repeat(300)], rule('?x', '?x ?x')],
    ['limit_exceeded', '200,000 words', times(4000, () => 'a '.repeat(60)), rule('a', 'b')],
  ])('fails with %s: %s', async (code, message, facts, only) => {
    const error = await failureOf(() => reason({ facts, rules: [only] }))
    expect(error).toMatchObject({ code, message: expect.stringContaining(message) })
  })
})

describe('summarize_reasoning', () => {
  const summaryOf = (problem: Problem) => summarize(reason(problem), callContext()).summary

  it('retells the proof, a sentence at a time', () => {
    const context = callContext()
    const { summary } = summarize(reason({ ...socrates, goal: 'Socrates is mortal' }), context)
    expect(context.streamed).toEqual([
      'The rules lead to 3 new conclusions.',
      ' The goal "Socrates is mortal" is proved in 1 step.',
      ' From "Socrates is human" it follows that "Socrates is mortal" (mortality).',
    ])
    expect(summary).toBe(context.streamed.join(''))
  })

  it('says when nothing follows', () => {
    expect(summaryOf({ facts: [], rules: [], goal: 'a' })).toBe(
      'Nothing new follows from the facts and rules. The goal "a" could not be proved, which does not make it false.',
    )
  })

  it('skips the middle of a long chain', () => {
    expect(summaryOf({ facts: ['step 0 holds'], rules: backwardChain(100) })).toContain(
      'Another 96 steps come before the last. From "step 99 holds" it follows that "step 100 holds" (rule 1).',
    )
  })
})
