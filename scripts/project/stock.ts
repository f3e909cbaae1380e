import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { GENERATED } from './collect.ts'

const root = resolve(import.meta.dirname, '..')

/** Writes a Worker and a configuration for a folder that has neither, and gives the flags that use them. */
export function stockFlags(): Record<string, string> {
  const folder = resolve(dirname(GENERATED))
  const worker = `import { createRondo } from ${JSON.stringify(join(root, 'dist/lib/index.js'))}
import { definitions } from './definitions.js'

const rondo = createRondo(definitions)

export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo
export default rondo.worker
`
  const bindings = ['bindings.toml', 'commerce.toml']
    .map((file) => readFileSync(join(root, 'templates', file), 'utf8'))
    .join('\n')
  const path = JSON.stringify(root).slice(1, -1)
  const config = `name = "rondo"\nmain = "worker.js"\n${bindings.replaceAll('{{package}}', () => path)}`
  writeFileSync(join(folder, 'worker.js'), worker)
  writeFileSync(join(folder, 'wrangler.toml'), config)
  // Wrangler would look for the state and the settings beside the configuration.
  return {
    '--config': join(folder, 'wrangler.toml'),
    '--persist-to': resolve('.wrangler/state'),
    ...(existsSync('.dev.vars') && { '--env-file': resolve('.dev.vars') }),
  }
}
