import type { Path } from '../base/issue.ts'

/** A place in one definition that names another. */
export interface Reference {
  kind: 'protocols' | 'workflows' | 'roles'
  name: string
  path: Path
}
