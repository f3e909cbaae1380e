import { useQuery } from '@tanstack/react-query'
import { useSearchParams } from 'wouter'
import { Empty } from '../ui/Empty.tsx'
import { ErrorBox } from '../ui/ErrorBox.tsx'
import { Loading } from '../ui/Loading.tsx'
import { UrlField, UrlSelect } from '../ui/UrlField.tsx'
import type { Measure } from './measures.ts'
import { type Grouping, type Period, reportQuery, runsOf } from './report.ts'
import { UsageTable } from './UsageTable.tsx'

/** `filterOf` gives the filter that finds a key's runs. The list of runs has none for a model. */
type Split = { grouping: Grouping; noun: string; filterOf?: (key: string) => Record<string, string> }
type Props = { period: Period; measure: Measure }

function splitBy(name: string | null, label: string): Split | undefined {
  if (name === 'user_id') return { grouping: name, noun: 'user', filterOf: (user_id) => ({ user_id }) }
  if (name === 'model') return { grouping: name, noun: 'model' }
  if (name !== 'label') return { grouping: 'workflow', noun: 'workflow', filterOf: (workflow) => ({ workflow }) }
  if (!label) return undefined
  return { grouping: `label:${label}`, noun: `label ${label}`, filterOf: (key) => ({ label: `${label}:${key}` }) }
}

export function Totals(props: Props) {
  const [params] = useSearchParams()
  const split = splitBy(params.get('group_by'), params.get('label')?.trim() ?? '')
  return (
    <section className="stack">
      <h2>Totals</h2>
      <div className="usage-fields">
        <UrlSelect name="group_by" label="Totals by">
          <option value="">Workflow</option>
          <option value="user_id">User</option>
          <option value="model">Model</option>
          <option value="label">Label</option>
        </UrlSelect>
        {params.get('group_by') === 'label' && <UrlField name="label" label="Label’s name" placeholder="" />}
      </div>
      {split ? (
        <SplitTable {...props} {...split} />
      ) : (
        <Empty title="Which label?">Type its name, such as customer.</Empty>
      )}
    </section>
  )
}

function SplitTable({ period, measure, grouping, noun, filterOf }: Props & Split) {
  const { data, error, refetch } = useQuery(reportQuery(grouping, period))
  if (!data) return error ? <ErrorBox error={error} onRetry={refetch} /> : <Loading />
  // An unknown cost comes after the known ones, and before zero.
  const items = data.toSorted((a, b) => (measure.of(b) ?? Number.MIN_VALUE) - (measure.of(a) ?? Number.MIN_VALUE))
  return (
    <>
      <UsageTable
        noun={noun}
        items={items}
        linkTo={filterOf && ((key, more) => runsOf(period, { ...filterOf(key), ...more }))}
      />
      {grouping === 'model' && <p className="muted small">A run that used two models counts as a run of each.</p>}
    </>
  )
}
