import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { coreSources, extensionSources } from '../../workflows/index.ts'
import type { Issue } from '../base/issue.ts'
import { collectDefinitions, type Sources } from '../catalog/definition-set.ts'
import { KINDS, singular } from '../catalog/entry.ts'

/** `main` is the Worker's entry file, if that uses Rondo as a package. */
type Shipped = { sources: Sources[]; hasMcp: boolean; main?: string }

const CONFIGS = ['wrangler.json', 'wrangler.jsonc', 'wrangler.toml']

function mainOf(folder: string): string | undefined {
  const config = CONFIGS.map((name) => join(folder, name)).find(existsSync)
  return config && /(?:^|[{,])\s*"?main"?\s*[=:]\s*["']([^"']+)["']/m.exec(readFileSync(config, 'utf8'))?.[1]
}

/** The Worker's own code as one text, without comments and types. None of it is run. */
async function workerCode(main: string): Promise<string> {
  const { build } = await import('esbuild')
  const built = await build({
    entryPoints: [main],
    bundle: true,
    write: false,
    format: 'esm',
    packages: 'external',
    loader: { '.yaml': 'empty', '.yml': 'empty' },
    logLevel: 'silent',
  }).catch(() => undefined)
  return built?.outputFiles[0]?.text ?? ''
}

/**
 * The parts of Rondo that the Worker of the project in `folder` has, going by its imports. It is taken to have all of
 * them unless it plainly takes `createRondo` from `rondo/core`.
 */
export async function shippedIn(folder: string): Promise<Shipped> {
  const main = mainOf(folder)
  const code = main ? await workerCode(resolve(folder, main)) : ''
  const isCore = /^import \{[^}]*\bcreateRondo\b[^}]*\} from "rondo\/core"/m.test(code)
  const has = (name: string) => !isCore || code.includes(`from "${name}"`)
  const used = Object.entries(extensionSources).filter(([name]) => has(name))
  return {
    sources: [coreSources, ...used.map(([, sources]) => sources)],
    hasMcp: has('rondo/mcp'),
    main: /from "rondo(\/core)?"/.test(code) ? main : undefined,
  }
}

/** Adds a hint to an error about a definition that one of Rondo's extensions would bring. */
export function withExtensionHint(issue: Issue): Issue {
  const [, noun, name = ''] = /^no (\w+) "([\w-]+)"/.exec(issue.message) ?? []
  const kind = KINDS.find((known) => singular(known) === noun)
  const [extension] =
    Object.entries(extensionSources).find(([, sources]) => kind && collectDefinitions(sources)[kind].has(name)) ?? []
  if (!extension) return issue
  return { ...issue, message: `no ${noun} "${name}". It comes with ${extension}: add that to the Worker's extensions` }
}
