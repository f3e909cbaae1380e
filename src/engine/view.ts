import { Failure } from '../base/failure.ts'
import { type Json, type JsonObject, own } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize, sizeOf, tooLarge } from '../base/size.ts'
import { CONFLICT_REMEDY } from '../graph/check/conflicts.ts'
import type { Channel } from '../graph/plan.ts'
import { enforce } from '../graph/schema.ts'
import type { Machine } from './machine.ts'
import type { View, Write } from './records.ts'
import { withStaleHint } from './stale-channel.ts'

type Channels = ReadonlyMap<string, Channel>

export const STATE_AND_OUTPUTS = "the run's state and outputs"

export function initialView(channels: Channels, values: JsonObject = {}): View {
  const entries = [...channels].map(([name, { initial }]) => [
    name,
    Object.hasOwn(values, name) ? values[name] : initial,
  ])
  const state: JsonObject = Object.fromEntries(entries)
  return { state, outputs: {}, governance: {}, memory: {}, bytes: sizeOf(state) }
}

/** The values that the conversation holds for the conversation-scoped channels of the run's workflow. */
export function carriedValues(m: Machine): JsonObject {
  const saved = Object.entries(m.environment.conversationChannels())
  return Object.fromEntries(saved.filter(([name]) => m.plan.main.channels.get(name)?.isConversationScoped))
}

function reduce(name: string, channel: Channel, current: Json, updates: Json[], m: Machine, isReplay: boolean): Json {
  if (updates.length === 0) return current
  let value: Json
  try {
    const fold = (start: Json, batch: Json[]) => m.metered((meter) => channel.reduce(start, batch, meter))
    value =
      isReplay && channel.reducer === 'expression'
        ? updates.reduce((result, update) => fold(result, [update]), current)
        : fold(current, updates)
  } catch (thrown) {
    if (thrown instanceof Failure) thrown.error.message = `state.${name}: ${thrown.error.message}`
    throw withStaleHint(thrown, channel, current)
  }
  checkSize(value, `state.${name}`, LIMITS.runBytes)
  const added = channel.itemwise && Array.isArray(current) && Array.isArray(value) ? value.slice(current.length) : value
  if (m.metered((tally) => channel.schema?.problems(added, [], tally))?.length) {
    try {
      enforce(channel.schema, value, ['state', name], 'invalid_state', "the update breaks the channel's schema")
    } catch (thrown) {
      throw withStaleHint(thrown, channel, current)
    }
  }
  return value
}

/**
 * Applies writes to a view, in order. Throws a `Failure` if a reducer fails, or a schema or a limit is broken. A channel's
 * updates share one work limit, unless this is a replay of writes that were accepted before, a few at a time: a view that
 * is computed again after a restart must not fail.
 */
export function applyWrites(
  m: Machine,
  view: View,
  writes: readonly Write[],
  channels: Channels,
  isReplay = false,
): View {
  if (writes.length === 0) return view
  const next = { ...view }
  function put({ slice, key }: Pick<Write, 'slice' | 'key'>, value: Json | undefined, bytes: number) {
    if (next[slice] === view[slice]) next[slice] = { ...view[slice] }
    const old = own(next[slice], key)
    next.bytes += bytes - (old === undefined ? 0 : sizeOf(old))
    if (value === undefined) delete next[slice][key]
    else next[slice][key] = value
  }

  const folds = new Map<string, { reset: boolean; updates: Json[] }>()
  for (const write of writes) {
    const { slice, key, value } = write
    if (slice !== 'state') put(write, value, write.bytes)
    else if (value === undefined) folds.set(key, { reset: true, updates: [] })
    else if (!folds.get(key)?.updates.push(value)) folds.set(key, { reset: false, updates: [value] })
  }
  for (const [key, { reset, updates }] of folds) {
    const channel = channels.get(key)
    if (!channel) continue
    const value = reduce(key, channel, reset ? channel.initial : (view.state[key] ?? null), updates, m, isReplay)
    put({ slice: 'state', key }, value, sizeOf(value))
  }
  if (next.bytes > LIMITS.runBytes) throw tooLarge(STATE_AND_OUTPUTS, LIMITS.runBytes)
  return next
}

const replaces = ({ slice, key }: Write, channels: Channels) =>
  slice === 'state' && channels.get(key)?.reducer === 'replace'

function conflict(channel: string): Failure {
  const message = `two concurrent branches wrote the replace channel "${channel}". ${CONFLICT_REMEDY}`
  return new Failure('write_conflict', message, { details: { channel } })
}

/** Merges branches' logs: the first log, then from each later one the writes not yet included, in their own order. */
export function mergeLogs(logs: readonly Write[][], channels: Channels): Write[] {
  const merged: Write[] = []
  const have = new Set<number>()
  const lastReplaced = new Map<string, number>()
  for (const log of logs) {
    // A branch may overwrite only a value that it has seen.
    const seen = new Set<number>()
    for (const write of log) {
      seen.add(write.id)
      if (have.has(write.id)) continue
      if (replaces(write, channels)) {
        const rival = lastReplaced.get(write.key)
        if (rival !== undefined && !seen.has(rival)) throw conflict(write.key)
        lastReplaced.set(write.key, write.id)
      }
      have.add(write.id)
      merged.push(write)
    }
  }
  return merged
}

/**
 * Drops the writes that later ones supersede, except those that another branch also holds (`isShared`), which a merge
 * needs. When compaction happens depends on timing, so it must not change anything that expressions can see, even the
 * order of keys.
 */
export function compactLog(
  log: Write[],
  channels: Channels,
  isShared: (write: Write) => boolean = () => false,
): Write[] {
  const targets = log.map(({ slice, key }) => `${slice}.${key}`)
  const lastOverwrite = new Map<string | undefined, number>()
  const lastRemoval = new Map<string | undefined, number>()
  log.forEach((write, index) => {
    // Keep the writes that come before a shared one. Another branch may hold the shared write without them, and a
    // merge with that branch applies them after it, so they can still decide the value.
    if (isShared(write)) return
    if (write.slice !== 'state' || write.value === undefined || replaces(write, channels))
      lastOverwrite.set(targets[index], index)
    if (write.value === undefined) lastRemoval.set(targets[index], index)
  })
  const placed = new Set<string | undefined>()
  return log.flatMap((write, index) => {
    const target = targets[index]
    const removal = lastRemoval.get(target) ?? -1
    // The write that creates a key fixes the key's position in its object. If that write is dropped, it stays as a
    // null placeholder, so that the key keeps its position.
    const createsKey = write.slice !== 'state' && index > removal && !placed.has(target)
    if (write.value === undefined) placed.delete(target)
    else if (createsKey) placed.add(target)
    if (index >= (lastOverwrite.get(target) ?? 0) || index === removal || isShared(write)) return write
    if (!createsKey) return []
    return write.value === null ? write : { ...write, value: null, bytes: sizeOf(null) }
  })
}

export const bytesOf = (writes: Iterable<Write>): number =>
  Iterator.from(writes).reduce((sum, write) => sum + write.bytes, 0)
