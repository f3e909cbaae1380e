import { globSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { collectDefinitions, knownIn } from '../../src/catalog/definition-set.ts'
import { STARTER } from '../../src/console/workflows/starter.ts'
import { effectFinder } from '../../src/graph/check/effects.ts'
import { compile } from '../../src/graph/compile.ts'

const read = (path) => readFileSync(path, 'utf8')
const readAll = (...patterns) => globSync(patterns).sort().map(read)
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1])

/** The definitions in TypeScript. An object literal of plain values is also YAML. */
const inCode = (code) => [
  ...captures(code, /defineWorkflow\((\{$[\s\S]*?^\})\)/gm),
  ...captures(code, /`\n?(name: [^`]*)`/g).map((text) => text.replaceAll('\\$', '$')),
  ...captures(code, /defineProtocol\(\{([\s\S]*?)\brun\b/g).map((keys) => {
    const name = keys.match(/name: '(\w+)'/)[1]
    return `{ name: ${name}, code: ${name}, read_only: ${keys.includes('read_only: true')} }`
  }),
]

const inPage = (page) =>
  [...page.matchAll(/^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm)].flatMap(([, indent, language, block]) => {
    const text = block.replace(new RegExp(`^${indent}`, 'gm'), '')
    if (language === 'ts') return inCode(text)
    if (language === 'sh') return captures(text, /<<'YAML'\n([\s\S]*?)^YAML$/gm)
    return /^ya?ml$/.test(language) && /^name:/m.test(text) ? [text] : []
  })

function byKind(texts) {
  const having = (...keys) => texts.filter((text) => keys.some((key) => key in parse(text)))
  const roles = having('instructions')
  const protocols = having('http', 'code', 'model', 'mcp').filter((text) => !roles.includes(text))
  return { workflows: having('nodes'), roles, protocols }
}

const bundled = readAll('workflows/**/*.yaml')
const template = [...readAll('templates/**/*.yaml.template'), ...readAll('templates/**/*.ts.template').flatMap(inCode)]
const places = {
  'the bundled workflows': bundled,
  'the project template': template,
  "the console's starter": [STARTER],
  'the examples': [...readAll('examples/**/*.yaml'), ...readAll('examples/**/*.ts').flatMap(inCode)],
  ...Object.fromEntries(globSync(['README.md', '{docs,examples}/**/*.md']).map((page) => [page, inPage(read(page))])),
}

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
