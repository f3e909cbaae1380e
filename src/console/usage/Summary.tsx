import type { UsageItem } from '../../client/index.ts'
import { COST, costOf, MEASURES, tokensOf, written } from './measures.ts'
import { totalOf } from './report.ts'

/** The period's sums. `models` tell whether its cost leaves out tokens that have no price. */
export function Summary({ days, models }: { days: UsageItem[]; models: UsageItem[] }) {
  const total = totalOf(days)
  const unpriced = models.filter((model) => costOf(model) === null)
  const isPartial = unpriced.length > 0 && total.cost !== null
  return (
    <>
      <dl className="usage-summary">
        {[...MEASURES.values()].map((measure) => (
          <div key={measure.title} className="card">
            <dt className="muted">{measure === COST && isPartial ? 'Cost, at least' : measure.title}</dt>
            <dd>{written(measure, total)}</dd>
          </div>
        ))}
      </dl>
      {unpriced.length > 0 && (
        <p className="text">
          The costs here leave out {tokensOf(totalOf(unpriced)).toLocaleString()} tokens that had no price in{' '}
          <code>MODELS</code>: those of {unpriced.map(({ key }) => key ?? 'an unknown model').join(', ')}.
        </p>
      )}
    </>
  )
}
