import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { build, type Plugin } from 'esbuild'
import type { Definitions } from '../../src/extension.ts'

export type CodeManifest = { name: string }

export const CODE_FILE = 'src/protocols.ts'
export const EXTENSIONS_FILE = 'src/extensions.ts'

const PLATFORM = 'module.exports = { DurableObject: class {}, WorkerEntrypoint: class {}, RpcTarget: class {} }'

// Only definitions are read, so code that loads on demand is left out, and imports from the platform need not work.
const forNode: Plugin = {
  name: 'for-node',
  setup(plugin) {
    plugin.onResolve({ filter: /^cloudflare:/ }, ({ path }) => ({ path, namespace: 'platform' }))
    plugin.onLoad({ filter: /./, namespace: 'platform' }, () => ({ contents: PLATFORM }))
    plugin.onResolve({ filter: /^rondo(\/(core|commerce|builtins))?$/ }, ({ path }) => ({
      path: join(import.meta.dirname, `lib/${path.replace('rondo', 'node').replace('/', '-')}.js`),
    }))
    plugin.onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined))
  },
}

/** The manifests of the project's code protocols. */
export const readCodeManifests = (): Promise<CodeManifest[]> => readList(CODE_FILE, 'protocols')

/** The definitions that the project's extensions bring. */
export const readExtensions = (): Promise<Definitions[]> => readList(EXTENSIONS_FILE, 'extensions')

/** A list that a file exports, as JSON. The file is run in a thread, which takes its side effects with it. */
async function readList<Item>(file: string, name: string): Promise<Item[]> {
  if (!existsSync(file)) return []
  const contents = `
    import { parentPort } from 'node:worker_threads'
    import { ${name} } from './${file}'
    parentPort.postMessage(JSON.stringify(${name}))`
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    write: false,
    platform: 'node',
    logLevel: 'silent',
    loader: { '.yaml': 'text' },
    plugins: [forNode],
  })
  const thread = new Worker(outputFiles[0]?.text ?? '', { eval: true })
  try {
    return JSON.parse(
      await new Promise<string>((resolve, reject) => {
        thread.once('message', resolve).once('error', reject)
        thread.once('exit', () => reject(new Error('it ended the process')))
      }),
    )
  } finally {
    await thread.terminate()
  }
}
