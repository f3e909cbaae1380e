import { Failure } from '../../base/failure.ts'
import { formatIssue, quote, suggest } from '../../base/issue.ts'
import { isObject, own } from '../../base/json.ts'
import { formatCount } from '../../base/limits.ts'
import type { WorkflowDefinition } from '../definition.ts'
import { Meter } from '../expression/values.ts'
import type { Channel } from '../plan.ts'
import { type Reducer, reducers } from '../reducers.ts'
import { compileBare, plainSite, type Template } from '../template.ts'
import type { Place } from './place.ts'

type ChannelDefinition = NonNullable<NonNullable<WorkflowDefinition['state']>[string]>

const FOLD_REMEDY = 'Use a built-in reducer such as append, and combine its items in one node afterwards'
const ITEMWISE_KEYWORDS = ['type', 'items', 'title', 'description']

export function buildChannel(definition: ChannelDefinition, place: Place): Channel {
  const { reducer = 'replace', schema: source } = definition
  const builtIn = own<Pick<Channel, 'initial' | 'reduce'>>(reducers, reducer)
  const initial = definition.default === undefined ? (builtIn?.initial ?? null) : definition.default
  const schema = place.at('schema').schema(source)
  if (definition.default !== undefined) {
    // A null default is how a typed channel says "not set yet".
    const [problem] = (initial !== null && schema?.problems(initial)) || []
    if (problem) place.at('default').error(`does not fit the channel's schema: ${formatIssue(problem)}`)
    try {
      builtIn?.reduce(initial, [])
    } catch {
      place.at('default').error(`does not suit the reducer ${reducer}. Remove it, or choose another reducer`)
    }
  }
  const combine = builtIn ? undefined : compileReducer(reducer, place.at('reducer'))
  return {
    initial,
    schema,
    reducer: builtIn ? reducer : 'expression',
    combine,
    reduce: builtIn?.reduce ?? expressionReducer(combine),
    itemwise:
      (reducer === 'append' || reducer === 'union') &&
      isObject(source) &&
      !Array.isArray(source.items) &&
      Object.keys(source).every((keyword) => ITEMWISE_KEYWORDS.includes(keyword)),
    isConversationScoped: definition.scope === 'conversation',
  }
}

function compileReducer(source: string, place: Place): Template | undefined {
  const roots = ['current', 'update']
  if (/^\w+$/.test(source) && !roots.includes(source)) {
    place.error(
      `no reducer ${quote(source)}. ${suggest(source, Object.keys(reducers))} It may also be an expression over current and update.`,
    )
    return undefined
  }
  return compileBare(
    source,
    place.path,
    plainSite(roots, (_, message) => place.error(message)),
  )
}

function expressionReducer(combine: Template | undefined): Reducer {
  if (!combine) return (current) => current
  return (start, updates, meter = new Meter()) => {
    try {
      return updates.reduce((current, update) => combine({ current, update }, meter), start)
    } catch (thrown) {
      if (thrown instanceof Failure && updates.length > 1 && meter.remaining < 0)
        thrown.error.message += ` in folding ${formatCount(updates.length)} updates. ${FOLD_REMEDY}`
      throw thrown
    }
  }
}
