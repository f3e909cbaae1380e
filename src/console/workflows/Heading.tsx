import type { ReactNode } from 'react'
import { Link } from 'wouter'
import type { Definition } from '../../client/index.ts'
import { shortVersion } from '../ui/version.ts'
import { NEW } from './starter.ts'

interface Props {
  name: string
  published?: Definition
  /** The controls of the screen. */
  children: ReactNode
}

export function Heading({ name, published, children }: Props) {
  return (
    <header className="row spread workflow-heading">
      <div>
        <div className="row">
          <h1>{name === NEW ? 'New workflow' : name}</h1>
          {published && (
            <span className="badge mono" title={published.version}>
              version {shortVersion(published.version)}
            </span>
          )}
          {published?.bundled && <span className="badge">bundled</span>}
          {name !== NEW && <Link href={`/runs?workflow=${name}`}>Its runs</Link>}
        </div>
        <p className="muted">{published?.description}</p>
      </div>
      <div className="row">{children}</div>
    </header>
  )
}
