/**
 * A line that is kept free for an error, so that nothing moves when one appears. A longer error is shown whole, over
 * what follows, while the part that it belongs to has the pointer or the focus.
 */
export function Fault({ id, text }: { id?: string; text?: string }) {
  return (
    <div id={id} className="fault">
      {text && (
        <p className="field-error" role="alert">
          {text}
        </p>
      )}
    </div>
  )
}
