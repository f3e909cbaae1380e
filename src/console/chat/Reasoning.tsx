export function Reasoning({ text, isLive }: { text: string; isLive?: boolean }) {
  return (
    <details className="reasoning">
      <summary>{isLive ? 'Reasoning…' : 'Reasoning'}</summary>
      <p className="text">{text}</p>
    </details>
  )
}
