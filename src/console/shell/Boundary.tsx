import { Component, type ReactNode } from 'react'
import { ErrorBox } from '../ui/ErrorBox.tsx'

/**
 * An error boundary that keeps the navigation working when a screen throws. It offers a reload, since the usual cause
 * is a deploy that replaced the screen's script.
 */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {}

  static getDerivedStateFromError(error: unknown) {
    return { error }
  }

  override render() {
    if (!this.state.error) return this.props.children
    return (
      <div className="page">
        <ErrorBox error={this.state.error} onRetry={() => location.reload()} />
      </div>
    )
  }
}
