import { Link } from 'wouter'
import type { UsageItem } from '../../client/index.ts'
import { useVisitState } from '../shell/visit.ts'
import { COST, written } from './measures.ts'

const PAGE_SIZE = 50

interface Props {
  /** What the keys are, such as "workflow". */
  noun: string
  items: UsageItem[]
  /** The address of a key's runs, if they can be searched for. */
  linkTo?: (key: string, filter?: { status: string }) => string
}

export function UsageTable({ noun, items, linkTo }: Props) {
  const [shown, setShown] = useVisitState(`usage rows by ${noun}`, PAGE_SIZE)
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: on a phone it scrolls sideways, which a keyboard must be able to do */}
      <section className="card usage-table" aria-label={`By ${noun}`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {[noun, 'Cost', 'Runs', 'Failed', 'Tokens in', 'Tokens out'].map((title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.slice(0, shown).map((item) => (
              <UsageRow key={item.key ?? ''} {...{ item, noun, linkTo }} />
            ))}
          </tbody>
        </table>
      </section>
      {items.length > shown && (
        <button type="button" onClick={() => setShown(shown * 4)}>
          Show more of the {items.length.toLocaleString()} rows
        </button>
      )}
    </>
  )
}

function UsageRow({ item, noun, linkTo }: Omit<Props, 'items'> & { item: UsageItem }) {
  const { key, runs, failed } = item
  const isLinked = linkTo && key !== null && runs > 0
  return (
    <tr>
      <th scope="row">{isLinked ? <Link href={linkTo(key)}>{key}</Link> : (key ?? <em>No {noun}</em>)}</th>
      <td>{written(COST, item)}</td>
      <td>{runs.toLocaleString()}</td>
      <td>
        {isLinked && failed > 0 ? (
          <Link href={linkTo(key, { status: 'failed' })} aria-label={`${failed} failed`}>
            {failed.toLocaleString()}
          </Link>
        ) : (
          failed.toLocaleString()
        )}
      </td>
      <td>{item.input_tokens.toLocaleString()}</td>
      <td>{item.output_tokens.toLocaleString()}</td>
    </tr>
  )
}
