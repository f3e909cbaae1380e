import { Failure } from '../../base/failure.ts'
import { formatIssue } from '../../base/issue.ts'
import { canonical, type Json } from '../../base/json.ts'
import type { Channel } from '../../graph/plan.ts'
import { ownerOf, workflowOf } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Task, Write } from '../records.ts'
import type { Misfit } from './misfit.ts'

// Whether a run's input and state fit another version.

function writesOf(task: Task): Write[] {
  if ('log' in task) return task.log
  if (task.kind === 'visit') return [...(task.pending?.writes ?? []), ...(task.answered?.writes ?? [])]
  return task.kind === 'result' && 'output' in task.outcome ? (task.outcome.writes ?? []) : []
}

/** `updates` have been made by branches that have not joined yet, or are still to be saved in the conversation. */
function problemOf(old: Channel, channel: Channel | undefined, value: Json, updates: Json[]): string | undefined {
  const isUnused = updates.length === 0 && canonical(value) === canonical(old.initial)
  if (!channel) return isUnused ? undefined : 'holds a value, and that version lacks it'
  if (!isUnused && channel.isConversationScoped !== old.isConversationScoped)
    return 'holds a value, and that version changes its `scope`'
  if (channel.reducer !== old.reducer && updates.length > 0)
    return 'has updates that are not applied yet, and that version changes its `reducer`'
  try {
    const reduced = channel.reduce(value, old.isConversationScoped ? [] : updates)
    const [problem] = isUnused ? [] : (channel.schema?.problems(reduced) ?? [])
    return problem && `holds a value that breaks its new schema: ${formatIssue(problem)}`
  } catch (thrown) {
    if (thrown instanceof Failure) return `holds a value that its new reducer refuses: ${thrown.message}`
    throw thrown
  }
}

export function* channelMisfits(from: Machine, to: Machine): Generator<Misfit> {
  for (const graph of from.all('graph')) {
    if (!graph.view) continue
    const tasks = from.subtree(graph).filter((task) => ownerOf(from, task) === graph)
    const writes = new Map(tasks.flatMap(writesOf).map((write) => [write.id, write]))
    const updates = Map.groupBy(
      writes.values().filter(({ slice }) => slice === 'state'),
      ({ key }) => key,
    )
    for (const [name, old] of workflowOf(from, graph).channels) {
      const pending = (updates.get(name) ?? []).map(({ value }) => value ?? null)
      const problem = problemOf(old, workflowOf(to, graph).channels.get(name), graph.view.state[name] ?? null, pending)
      if (problem) yield { path: `state.${name}`, message: `the channel "${name}" ${problem}` }
    }
  }
}

export function* inputMisfits({ plan, header }: Machine): Generator<Misfit> {
  const { input } = plan.main
  for (const problem of input?.problems(input.withDefaults(header.input), ['input']) ?? [])
    yield { path: 'input', message: `the run's ${formatIssue(problem)}` }
}
