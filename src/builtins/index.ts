import { builtinDefinitions } from '../../workflows/builtins.ts'
import type { Extension } from '../seam.ts'
import { builtinHandlers } from './handlers.ts'

/** The text and reasoning protocols, the general-purpose workflows, and an `assistant` that can run them. */
export const builtins: Omit<Extension, 'objects' | 'orchestratorContext'> = {
  name: 'builtins',
  ...builtinDefinitions,
  handlers: builtinHandlers,
}
