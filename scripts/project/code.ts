import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Worker } from 'node:worker_threads'
import { build, type Plugin } from 'esbuild'
import { packageRoot } from '../../src/cli/init-package.ts'
import type { Definitions } from '../../src/extension.ts'

// Reads the definitions that a project has in its code, by running that code in Node.

export type CodeManifest = { name: string }
export type WorkerOptions = Definitions & { extensions?: Definitions[] }

/** If the code `readsSettings` as it loads, the real Worker may get other options: its settings are not known here. */
export type WorkerReport = { options: WorkerOptions; readsSettings: boolean }

export const CODE_FILE = 'src/protocols.ts'
export const EXTENSIONS_FILE = 'src/extensions.ts'

const inPackage = (path: string) => JSON.stringify(join(packageRoot(), path))

// A definition is only checked here, so a large integer may be rounded.
const REPORT = `((value) => require('node:worker_threads').parentPort.postMessage(
  JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? Number(each) : each))))`

/** Stands in for `process.env` and the platform's `env`, and notes whether either is read. */
const SETTINGS = `{
  wereRead: false,
  watch(values) {
    const get = (_, name) => { this.wereRead = true; return values[name] }
    return new Proxy(values, { get, set: (_, name, value) => Reflect.set(values, name, value) })
  },
}`

/** Rondo's entry, with a `createRondo` that reports its options and goes no further. */
const reportingEntry = (name: string) => `
  export * from ${inPackage(`dist/lib/${name}.js`)}
  export function createRondo(options = {}) { 
    ${REPORT}({ options, readsSettings: rondoSettings.wereRead })
    process.exit()
  }`

const STAND_INS: Record<string, () => string> = {
  rondo: () => reportingEntry('index'),
  'rondo/core': () => reportingEntry('core'),
  'rondo/definitions': () => 'export const definitions = { workflows: [], roles: [], manifests: [] }',
  platform: () =>
    'module.exports = { DurableObject: class {}, WorkerEntrypoint: class {}, RpcTarget: class {}, env: rondoSettings.watch({}) }',
}

// Only definitions are read, so code that loads on demand is left out, and imports from the platform need not work.
const forNode: Plugin = {
  name: 'for-node',
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined))
    plugin.onResolve({ filter: /^cloudflare:/ }, () => ({ path: 'platform', namespace: 'stand-in' }))
    plugin.onResolve({ filter: /^rondo(\/(core|definitions))?$/ }, ({ path }) => ({ path, namespace: 'stand-in' }))
    plugin.onLoad({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({
      contents: STAND_INS[path]?.(),
      resolveDir: packageRoot(),
    }))
    plugin.onResolve({ filter: /^rondo\/(commerce|builtins|mcp)$/ }, ({ path }) => ({
      path: join(packageRoot(), `${path.replace('rondo', 'dist/lib')}.js`),
    }))
  },
}

/** The manifests of the project's code protocols. */
export const readCodeManifests = (): Promise<CodeManifest[]> => readList(CODE_FILE, 'protocols')

/** The definitions that the project's extensions bring. */
export const readExtensions = (): Promise<Definitions[]> => readList(EXTENSIONS_FILE, 'extensions')

/** What the Worker's entry file gives to `createRondo`, without the files of `workflows/`. */
export const readWorkerOptions = (main: string): Promise<WorkerReport> =>
  reportOf(`import ${JSON.stringify(resolve(main))}; throw new Error('it does not call createRondo as it loads')`)

async function readList<Item>(file: string, name: string): Promise<Item[]> {
  return existsSync(file) ? reportOf(`import { ${name} } from './${file}'; ${REPORT}(${name})`) : []
}

/** Runs a program until it reports a value. It runs in a thread, which takes its side effects with it. */
async function reportOf<Value>(program: string): Promise<Value> {
  const { outputFiles } = await build({
    stdin: { contents: `import ${inPackage('scripts/launch/polyfills.js')}; ${program}`, resolveDir: process.cwd() },
    bundle: true,
    write: false,
    platform: 'node',
    logLevel: 'silent',
    loader: { '.yaml': 'text', '.yml': 'text', '.html': 'text', '.sql': 'text', '.md': 'text' },
    banner: { js: `globalThis.rondoSettings = ${SETTINGS}; rondoSettings.process = rondoSettings.watch(process.env);` },
    define: { 'process.env': 'rondoSettings.process' },
    plugins: [forNode],
  })
  // What the code prints is not the command's output.
  const thread = new Worker(outputFiles[0]?.text ?? '', { eval: true, stdout: true })
  try {
    return JSON.parse(
      await new Promise<string>((resolve, reject) => {
        thread.once('message', resolve).once('error', reject)
        thread.once('exit', () => reject(new Error('it ended too soon')))
      }),
    )
  } finally {
    await thread.terminate()
  }
}
