import { ACTIONS, type Action } from './actions.ts'
import { arrivalsIn, type Rows } from './rows.ts'
import type { Selection } from './selection.ts'

interface Props {
  rows: Rows
  selection: Selection
  onAction: (action: Action) => void
  onShowArrivals: () => void
}

/** Every control is always there, and stays focusable, so that none moves and the focus is never dropped. */
export function Toolbar({ rows, selection, onAction, onShowArrivals }: Props) {
  const { isAll, ticked } = selection
  const arrivals = arrivalsIn(rows).length
  const more = rows.latest?.next_cursor ? '+' : ''
  return (
    <div className="run-toolbar">
      <div className="row">
        {(Object.keys(ACTIONS) as Action[]).map((action) => (
          <button
            key={action}
            type="button"
            aria-disabled={ticked.length === 0}
            onClick={() => ticked.length > 0 && onAction(action)}
          >
            {ACTIONS[action].verb}…
          </button>
        ))}
      </div>
      <span className="muted clip" role="status">
        {isAll ? 'All' : ticked.length} selected
      </span>
      <label className="batch-choice">
        <input type="checkbox" checked={isAll} onChange={() => (isAll ? selection.tick([]) : selection.chooseAll())} />
        All that match
      </label>
      <button
        type="button"
        className={arrivals > 0 ? 'primary run-arrivals' : 'ghost run-arrivals'}
        aria-disabled={arrivals === 0}
        onClick={() => arrivals > 0 && onShowArrivals()}
      >
        {arrivals > 0 ? `${arrivals}${more} new ${arrivals === 1 ? 'run' : 'runs'}` : 'No new runs'}
      </button>
    </div>
  )
}
