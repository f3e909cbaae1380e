import { globSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it } from 'vitest'

const read = (file) => readFileSync(file, 'utf8')
const layers = [...read('docs/architecture.md').matchAll(/^\| `(\w+)\/` /gm)].map(([, folder]) => folder)
// A checkout's own orchestrators are its user's code, which index.ts loads.
const filesOf = (folder) => globSync(`src/${folder}/**/*.ts`, { exclude: ['src/intents/adapters/*'] })
const importsOf = (file) => [...read(file).matchAll(/(?:from |import |import\()'([^']+)'/g)].map(([, path]) => path)
const targetsOf = (file) =>
  importsOf(file)
    .filter((path) => path.startsWith('.'))
    .map((path) => join(dirname(file), path).replaceAll('\\', '/'))
const forbidden = (files, isAllowed) =>
  files.flatMap((file) =>
    targetsOf(file)
      .filter((target) => !isAllowed(target))
      .map((target) => `${file} imports ${target}`),
  )
const isIn = (folders, path) => folders.some((folder) => path.startsWith(`src/${folder}/`))

const EXTENSIONS = ['builtins', 'commerce']
const OUTSIDE_THE_WORKER = ['cli', 'client', 'console', 'testing']

it('has a place for every folder', () => {
  const folders = readdirSync('src', { withFileTypes: true }).filter((entry) => entry.isDirectory())
  expect(folders.map(({ name }) => name).sort()).toEqual([...layers, ...EXTENSIONS, ...OUTSIDE_THE_WORKER].sort())
})

it('imports only downward, in the order that the manual lists', () => {
  const upward = layers.flatMap((layer, index) =>
    forbidden(filesOf(layer), (target) => isIn(layers.slice(index), target)),
  )
  expect(upward).toEqual([])
})

it.each(EXTENSIONS)('lets %s/ use only the seam and its own definitions', (folder) => {
  const isAllowed = (target) => isIn([folder], target) || ['src/seam.ts', `workflows/${folder}.ts`].includes(target)
  expect(filesOf(folder)).not.toEqual([])
  expect(forbidden(filesOf(folder), isAllowed)).toEqual([])
})

it('publishes the whole seam as rondo/core, which reaches no extension', () => {
  expect(read('src/core.ts')).toContain("export * from './seam.ts'")
  const reached = new Set(['src/core.ts'])
  for (const file of reached) if (file.endsWith('.ts')) for (const target of targetsOf(file)) reached.add(target)
  expect(reached).toContain('src/engine/advance.ts')
  expect([...reached].filter((file) => isIn([...EXTENSIONS, ...OUTSIDE_THE_WORKER], file))).toEqual([])
  expect([...reached].filter((file) => /beckn/i.test(read(file)))).toEqual([])
})

it("lets the models' APIs, of which a project builds a copy, use only code that has no state and no class", () => {
  const shared = ['base/integers', 'base/json-text', 'models/provider', 'platform/fetch', 'platform/hash']
  // `provider.ts` takes only a type from the settings.
  const files = [...filesOf('models/apis'), ...shared.map((name) => `src/${name}.ts`)].map((file) =>
    file.replaceAll('\\', '/'),
  )
  expect(forbidden(files, (target) => files.includes(target))).toEqual([
    'src/models/provider.ts imports src/platform/model-settings.ts',
  ])
})

it.each(['agent', 'engine', 'graph', 'base'])('keeps the platform, the clock and chance out of %s/', (folder) => {
  const impure = /'(node|cloudflare):|Date\.now\(|new Date\(\)|Math\.random\(|\bcrypto\.|\basync |\bfetch\(/
  expect(filesOf(folder).filter((file) => impure.test(read(file)))).toEqual([])
})
