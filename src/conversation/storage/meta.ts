import type { Same } from '../../base/same-type.ts'
import type { Status } from '../../engine/records.ts'
import type { ModelSpend } from '../../engine/usage.ts'
import type { Labels } from '../../graph/labels.ts'
import type { OutboxQueue } from '../../platform/outbox.ts'
import type { TraceOrigin } from '../../platform/principal.ts'
import type * as schema from './schema.ts'

// What a conversation knows of itself and of its runs without reading a log.

export type Meta = {
  format: number
  tenant: string
  id: string
  createdAt: number
  /** The last number given to a log. A run's number is that of its journal. */
  logs: number
  /** The runs that have not ended, oldest first. */
  open: number[]
  /** The latest run's summary, which changes whenever `meta` does. It gets a key of its own when another run comes. */
  lastRun?: Summary
  /** The outbox's queue for the tenant's list. Every run needs it, and keeping it here saves writing a row. */
  listQueue?: OutboxQueue
  /** Whether the outbox has ever had a queue under a key of its own, so that most conversations need not look. */
  hasOutboxKeys?: boolean
  /** The earliest end of any stored run, not counting runs that owe a callback. `RETENTION` is timed from it. */
  oldestEnd?: number
  /** When the mapper last kept a note here. Its notes expire together, like a run that ended then. */
  notedAt?: number
  /** Its messages have all been removed. The tenant's list of conversations may still name it. */
  hadChat?: boolean
  /** Absent from a conversation of format 1, until `ownerOf` has worked it out. */
  owner?: Owner
  /** The size of all files. Absent if none has ever begun to arrive. */
  fileBytes?: number
  /** When the latest file came. Like a run that ended then, it keeps the conversation from expiring. */
  filedAt?: number
  /** The last run that has been listed again, with what format 1 did not tell the tenant. */
  relistedUpTo?: number
  /** The log's rows and the bundles, for as long as they are small. Until then there is no table. */
  inline?: schema.Inline
}

/**
 * `user` is who first stored something here. `isShared` is set once anyone else, or nobody, has had a run. If a
 * run elsewhere caused the first one here, `since` is when that began, so that an erasure since then takes this too.
 */
export type Owner = { user: string | null; since?: number; byToken?: boolean; isShared?: boolean }

/**
 * Set on a run that another caused, with a `run` node or through a trigger. `depth` counts the runs in that chain, `users`
 * are theirs, and `triggers` are the names of those in the chain. `since` is when the first run was created.
 */
export type Cause = { depth: number; since: number; users?: string[]; triggers?: string[] }

/** The run whose `run` node started this one. Unless that was detached, it is `awaiting` to hear how this one ends. */
export type Parent = { run: string; awaiting?: { task: number; round: number } }

/** What is known of a run without reading its journal. */
export type Summary = {
  number: number
  id: string
  workflow: string
  version: string
  /** The hash of its bundle of definitions. */
  bundle: string
  /** If it has been migrated: the bundles that it had before, oldest first, each with its last event and time. */
  earlierBundles?: { upTo: number; until: number; bundle: string }[]
  status: Status
  createdAt: number
  endedAt?: number
  /** Counts changes of status, so that the tenant's list can tell an old update from a new one. */
  revision: number
  /** It has calls in flight or steps to take, so after a restart it must be picked up. */
  working?: boolean
  /** While it is not working: its earliest timer. */
  dueAt?: number
  /** Its requests that a chat message can answer, with the start of each prompt. Two of a kind tell one from many. */
  questions?: { id: string; prompt: string; forUser?: boolean }[]
  /** Format 1 has this only in the journal. */
  userId?: string
  labels?: Labels
  parent?: Parent
  cause?: Cause
  /** Set once it has failed or been cancelled. */
  errorCode?: string
  /** What it had spent on each model when its status last changed. */
  spend?: Record<string, ModelSpend>
  /** A chat page's id for the message that this turn answers. */
  messageId?: string
  /** An end user started it, with a token. */
  fromToken?: boolean
  /** It has failed, and may have children that go on for a retry to pick up. */
  hasChildren?: boolean
  /** For a fork: the run that it came from, and the event that it went on from. */
  forkedFrom?: { run: string; at: number }
  /** A turn whose answer another has regenerated. */
  isReplaced?: boolean
  /** With traces on: the span that started it. */
  trace?: TraceOrigin
  /** The first few other things that it waits for, in words for a chat's model. */
  waitsFor?: string[]
  debounce?: { key: string; until: number; interrupts: boolean }
  callbackUrl?: string
  transaction?: { id: string; domain: string }
  /** The stored keys to delete together with the run. */
  keys?: string[]
}

/** The hash of the bundle under which a run had its event `seq`. */
export const bundleAt = ({ bundle, earlierBundles }: Summary, seq: number): string =>
  earlierBundles?.find(({ upTo }) => seq <= upTo)?.bundle ?? bundle

// These fail to compile when a type here no longer says what `schema.ts` does.
true satisfies Same<Meta, schema.Meta>
true satisfies Same<Summary, schema.Summary>
