import type { Sources } from '../src/catalog/definition-set.ts'
import { sourcesOf } from '../src/extension.ts'
import { builtinDefinitions } from './builtins.ts'
import { commerceDefinitions } from './commerce.ts'
import { coreDefinitions } from './core.ts'

// The definitions that Rondo ships, for tools that work without a Worker.

export const coreSources: Sources = sourcesOf(coreDefinitions)

/** By the name that each is imported from. */
export const extensionSources: Record<string, Sources> = {
  'rondo/builtins': sourcesOf(builtinDefinitions),
  'rondo/commerce': sourcesOf(commerceDefinitions),
}
