import { globSync, readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { builtins } from '../../src/builtins/index.ts'
import { checkDefinition, collectDefinitions, knownIn } from '../../src/catalog/definition-set.ts'
import { KINDS } from '../../src/catalog/entry.ts'
import { isPrechecked } from '../../src/catalog/prechecked.ts'
import { withoutObjects as commerce } from '../../src/commerce/extension.ts'
import { checkExtensions, sourcesOf } from '../../src/extension.ts'
import { runWorkflow } from '../../src/testing/index.ts'
import { coreSources, extensionSources } from '../../workflows/index.ts'
import { chain } from '../support/workflows.ts'

const check =
  (...extensions) =>
  () =>
    checkExtensions(extensions, ['Tenant'])

describe('the definitions that start-up passes over', () => {
  const shipped = Object.entries({ 'rondo/core': coreSources, ...extensionSources })

  it.each(shipped)('compile in %s, and refer only to its own and those of the core', (_, sources) => {
    const known = knownIn(collectDefinitions(coreSources, sources))
    const results = KINDS.flatMap((kind) => sources[kind].map((source) => checkDefinition(kind, source, known)))
    expect(results.length).toBeGreaterThan(0)
    expect(results.flatMap((result) => (result.ok ? [] : result.errors))).toEqual([])
  })

  it("are the repository's files, each shipped once", () => {
    const texts = shipped.flatMap(([, sources]) =>
      KINDS.flatMap((kind) => sources[kind].filter((source) => isPrechecked(kind, source))),
    )
    expect(texts.sort()).toEqual(
      globSync(['workflows/**/*.yaml', 'src/agent/*.yaml'])
        .map((path) => readFileSync(path, 'utf8'))
        .sort(),
    )
  })

  it('are checked once they are edited, or given as another kind', () => {
    const [food] = sourcesOf(commerce).workflows.filter((text) => /^name: food$/m.test(text))
    expect(check(builtins, commerce)).not.toThrow()
    expect(check({ ...commerce, workflows: [`${food}\nsurplus: 1`] })).toThrow(/workflow "food".*extension "commerce"/)
    expect(check({ name: 'a', roles: [food] })).toThrow(/role "food"/)
  })
})

const route = (rest = {}) => ({ method: 'GET', path: '/a/{id}', access: 'run', handle: () => ({}), ...rest })

it.each([
  [[undefined], /extensions\[0\].* must be an object with a name/],
  [[() => ({})], /must be an object with a name/],
  [[{ name: 'a' }, { name: 'a' }], /"a" is given to createRondo twice/],
  [[{ name: 'a', workflows: ['name: torn'] }], /workflow "torn", given to createRondo by the extension "a"/],
  [[{ name: 'a', manifests: [{ name: 'torn' }] }], /protocol "torn"/],
  [[{ name: 'a', routes: [route({ path: '/v1/runs' })] }], /under \/v1, which is Rondo's own/],
  [[{ name: 'a', routes: [route({ path: '/{all}' })] }], /needs a path such as/],
  [[{ name: 'a', routes: [route({ access: undefined })] }], /needs an `access`/],
  [
    [
      { name: 'a', routes: [route()] },
      { name: 'b', routes: [route({ path: '/a/{other}' })] },
    ],
    /"b" brings the route.*"a" already has/,
  ],
  [[{ name: 'a', objects: { Tenant: class {} } }], /the object "Tenant", which Rondo itself already has/],
])('refuses extensions at start-up, case %#', (extensions, error) => {
  expect(check(...extensions)).toThrow(error)
})

it("holds runWorkflow to the Worker's extensions", async () => {
  const feel = chain(
    'feel',
    { a: { type: 'compute', protocol: 'emotion', with: { text: 'Good' } } },
    { output: '${ outputs.a.label }' },
  )
  await expect(runWorkflow(feel, { extensions: [] })).rejects.toThrow(/no protocol "emotion"/)
  expect((await runWorkflow(feel, { extensions: [builtins] })).output).toBe('positive')
  expect((await runWorkflow('feel', { extensions: [builtins, { name: 'mine', workflows: [feel] }] })).output).toBe(
    'positive',
  )
})
