import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { checkDefinition, collectDefinitions, knownIn } from '../../src/catalog/definition-set.ts'
import { bundled, byKind, places, template } from './shown-definitions.ts'

const shipped = knownIn(collectDefinitions(byKind(bundled), byKind(template)))
const released = readFileSync('test/release/project/workflows/hello.yaml', 'utf8')
const ABOUT_FIELDS = /has no field|takes no|does not take|does not fit the input|^the \w+ "[\w-]+" needs/

function knownWith(sources) {
  const own = knownIn(collectDefinitions(sources))
  const join = (key) => [
    key,
    Array.isArray(own[key]) ? [...shipped[key], ...own[key]] : new Map([...shipped[key], ...own[key]]),
  ]
  return Object.fromEntries(Object.keys(own).map(join))
}

function warningsIn(texts) {
  const sources = { ...byKind(texts), triggers: texts.filter((text) => 'workflow' in parse(text)) }
  const known = knownWith(sources)
  return Object.entries(sources).flatMap(([kind, all]) =>
    all.flatMap((text) => {
      // Fields are checked only in a definition that compiles.
      const { errors = [], warnings } = checkDefinition(kind, text, known)
      return [...errors, ...warnings.filter(({ message }) => ABOUT_FIELDS.test(message))]
    }),
  )
}

it.each(Object.entries({ ...places, 'the released project': [released] }))('%s: no field is amiss', (_, texts) => {
  expect(warningsIn(texts)).toEqual([])
})

it('notices a misspelling of each field of the input that a bundled workflow reads', () => {
  const missed = byKind(bundled).workflows.flatMap((text) => {
    const names = new Set([...text.matchAll(/\binput\.(\w+)/g)].map(([, name]) => name))
    const { warnings } = checkDefinition('workflows', text.replace(/\binput\.(\w+)/g, '$&x'), shipped)
    return [...names].filter((name) => !warnings.some(({ message }) => message.includes(`"${name}x". Did you mean`)))
  })
  expect(missed).toEqual([])
})
