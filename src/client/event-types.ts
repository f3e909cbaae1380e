import type { JsonObject } from '../base/json.ts'
import type { DeltaEvent, EventType, PublicEvent, ReasoningEvent } from '../engine/events.ts'

type OptionalKey<T> = { [Key in keyof T]-?: undefined extends T[Key] ? Key : never }[keyof T] & string

/**
 * An event's `data` for a program that may treat it as any JSON object: unknown members can be read too. Optional
 * members are index signatures, like those of a JSON object, so they include `undefined` only under
 * `noUncheckedIndexedAccess`.
 */
type OpenData<T> = Omit<T, OptionalKey<T>> & {
  [Key in OptionalKey<T> as `${Key}${string}`]: Exclude<T[Key], undefined>
} & JsonObject

/** Applies `OpenData` to each member of a union of events. */
export type WithOpenData<Event> = Event extends { data: infer Data }
  ? Omit<Event, 'data'> & { data: OpenData<Data> }
  : never

/** A stored event or partial output. Checking `type` narrows `data`, and so does `TypedEvent<'node.failed'>`. */
export type TypedEvent<Type extends EventType | DeltaEvent['type'] = EventType | DeltaEvent['type']> = WithOpenData<
  Extract<PublicEvent | DeltaEvent, { type: Type }>
>

/** Any event but partial output. */
export type TypedStoredEvent = TypedEvent<EventType>

/** A model's reasoning as it streams. `runs.events` yields it when asked with `reasoning: true`. */
export type TypedReasoningEvent = WithOpenData<ReasoningEvent>

export type { EventType }
