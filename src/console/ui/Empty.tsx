import type { ReactNode } from 'react'

/** The placeholder for an empty list or screen. `children` tell the user what to do next. */
export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  )
}
