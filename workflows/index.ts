import type { Sources } from '../src/catalog/definition-set.ts'
import { builtinDefinitions } from './builtins.ts'
import { commerceDefinitions } from './commerce.ts'
import { coreDefinitions } from './core.ts'

const all = [coreDefinitions, builtinDefinitions, commerceDefinitions]

/** Every definition that `rondo` ships, for tools that work without a Worker. A later one hides an earlier namesake. */
export const bundledSources = {
  workflows: all.flatMap(({ workflows }) => workflows),
  protocols: all.flatMap(({ manifests }) => manifests),
  roles: all.flatMap(({ roles }) => roles),
  triggers: [],
} satisfies Sources
