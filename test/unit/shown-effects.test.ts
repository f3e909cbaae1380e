import { expect, it } from 'vitest'
import { collectDefinitions, knownIn } from '../../src/catalog/definition-set.ts'
import { effectFinder } from '../../src/graph/check/effects.ts'
import { compile } from '../../src/graph/compile.ts'
import { bundled, byKind, places, template } from './shown-definitions.ts'

/** Names each workflow that may change something and lacks the key, with one of its calls. */
function lackingKey(texts) {
  const own = byKind(texts)
  const known = knownIn(collectDefinitions(byKind(bundled), byKind(template), own))
  const effectIn = effectFinder(known).inStep
  return own.workflows.flatMap((text) => {
    // A protocol that is not known could not be told from a read-only one, so the workflow must compile.
    const compiled = compile(text, known)
    expect(compiled.errors ?? [], text).toEqual([])
    const { name, steps, effectsOnce } = compiled.value
    const effect = [...steps.values()].map(effectIn).find(Boolean)
    return effect && !effectsOnce ? [`${name} calls ${effect}`] : []
  })
}

it.each(Object.entries(places))('%s: a workflow with effects says `effects: once`', (_, texts) => {
  expect(lackingKey(texts)).toEqual([])
})

it('notices when the key is taken away', () => {
  const without = (place) => lackingKey(places[place].map((text) => text.replace(/^effects: once\n/m, '')))
  expect(without('the bundled workflows')).toContain('mobility calls beckn_request')
  expect(without('docs/failure.md')).toContain('book_trip calls http_request')
  expect(without('docs/extensions.md')).toEqual(['ship calls label'])
})
