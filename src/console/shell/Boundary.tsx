import { Component, type ReactNode, useEffect, useRef } from 'react'
import { messageOf } from '../../base/failure.ts'
import { useReachable } from '../connection.ts'
import { ErrorBox } from '../ui/ErrorBox.tsx'

const reload = () => location.reload()

/** Only a reload fetches a script again. With the server down, that would leave the browser's own error page. */
function BrokenScreen({ error }: { error: unknown }) {
  const isReachable = useReachable()
  const wasDown = useRef(false)
  useEffect(() => {
    if (!isReachable) wasDown.current = true
    else if (wasDown.current) reload()
  }, [isReachable])
  return (
    <div className="page">
      {isReachable ? (
        <ErrorBox error={`This screen could not be shown. ${messageOf(error)}`} onRetry={reload} />
      ) : (
        <ErrorBox error="This screen will load when the server is back." />
      )}
    </div>
  )
}

/**
 * An error boundary that keeps the navigation working when a screen throws. The usual cause is that the screen's script
 * did not load, because a deploy has replaced it or the server is down.
 */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {}

  static getDerivedStateFromError(error: unknown) {
    return { error }
  }

  override render() {
    return this.state.error ? <BrokenScreen error={this.state.error} /> : this.props.children
  }
}
