import type { Path } from '../base/issue.ts'

/** A place in one definition that names another. */
export interface Reference {
  kind: 'protocols' | 'workflows' | 'roles'
  name: string
  path: Path
  /** A `run` node names it. The child pins its own definitions when it starts. */
  isChild?: true
}

/** A place that names models, as a failover list. */
export type ModelReference = { models: string | undefined; path: Path }
