import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer'
import { defined } from '../base/json.ts'
import { HEADER } from '../engine/records.ts'
import { redactKeys } from '../models/redact.ts'
import type { Env } from '../platform/env.ts'
import { outboundFetch } from '../platform/fetch.ts'
import { RetryLater } from '../platform/outbox.ts'
import type { TraceOrigin } from '../platform/principal.ts'
import { settingsOf } from '../platform/settings.ts'
import type { TraceSettings } from '../platform/trace-settings.ts'
import { retryAfterMs } from '../protocols/call-failure.ts'
import { maskFor } from '../protocols/masking.ts'
import { describeSpan, type RunFacts } from './attributes.ts'
import { parentOf, spanIdOf, type TracedRun, traceIdOf } from './context.ts'
import type { EndedSpan } from './ended-span.ts'

// Posts spans with OTLP over HTTP. This file is loaded when the first are sent.

export type OutgoingSpan = { run: RunFacts & TracedRun; round: number; end: number; span: EndedSpan }

type SdkSpan = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number]

const TIMEOUT_MS = 10_000
// OTLP forbids sending a request again after any other status.
const RETRYABLE = [429, 502, 503, 504]
const [INTERNAL, CLIENT] = [0, 2]
const [UNSET, ERROR] = [0, 2]
const SAMPLED = 1
const SCOPE = { name: 'rondo' }

function contentMaskFor(env: Env, tenant: string): (text: string) => string {
  const mask = maskFor(settingsOf(env), tenant)
  return (text) => redactKeys(env, mask(text))
}

const timeOf = (ms: number): [number, number] => [Math.floor(ms / 1000), Math.round((ms % 1000) * 1e6)]
const remote = ({ traceId, spanId }: TraceOrigin) => ({ traceId, spanId, traceFlags: SAMPLED, isRemote: true })

function toSdkSpan({ run, round, end, span }: OutgoingSpan, resource: SdkSpan['resource'], mask?: Mask): SdkSpan {
  const traceId = traceIdOf(run)
  const local = (inRound: number, id: number) => ({ traceId, spanId: spanIdOf(run, inRound, id), traceFlags: SAMPLED })
  const [context, caller] = [local(round, span.id), parentOf(run)]
  const isTop = span.kind === 'run' && round === 0
  // The span of a retried run hangs under that of the first round, so that a trace has one root.
  const parent = span.kind === 'run' ? local(0, HEADER) : local(round, span.parent)
  const { name, attributes, message } = describeSpan(span, run, mask)
  return {
    name,
    kind: span.kind === 'call' ? CLIENT : INTERNAL,
    spanContext: () => context,
    parentSpanContext: isTop ? caller && remote(caller) : parent,
    links: isTop && run.trace?.isLink ? [{ context: remote(run.trace) }] : [],
    startTime: timeOf(Math.min(span.start, end)),
    endTime: timeOf(end),
    duration: timeOf(Math.max(0, end - span.start)),
    ended: true,
    status: span.error === undefined ? { code: UNSET } : { code: ERROR, message },
    attributes: defined(attributes),
    events: [],
    resource,
    instrumentationScope: SCOPE,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  }
}

type Mask = ReturnType<typeof maskFor>

/** Posts spans of one tenant. Throws if they should be sent again; if the collector refuses them, that is logged. */
export async function postSpans(env: Env, settings: TraceSettings, tenant: string, spans: OutgoingSpan[]) {
  // The encoders read no more of a resource than this.
  const resource = { attributes: { 'service.name': settings.serviceName } } as unknown as SdkSpan['resource']
  const mask = settings.capturesContent ? contentMaskFor(env, tenant) : undefined
  const isJson = settings.protocol === 'http/json'
  const serializer = isJson ? JsonTraceSerializer : ProtobufTraceSerializer
  const body = serializer.serializeRequest(spans.map((span) => toSdkSpan(span, resource, mask)))
  const headers = new Headers(settings.headers)
  headers.set('content-type', isJson ? 'application/json' : 'application/x-protobuf')
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  // A redirect could take the headers' key to another host.
  const response = await outboundFetch(settings.url, { method: 'POST', headers, body, redirect: 'manual', signal })
  await response.body?.cancel()
  const answer = `the collector answered ${response.status}`
  if (RETRYABLE.includes(response.status))
    throw new RetryLater(answer, retryAfterMs(response.headers.get('retry-after')))
  if (!response.ok)
    console.error({ message: 'spans were refused, and are dropped', spans: spans.length, error: answer })
}
