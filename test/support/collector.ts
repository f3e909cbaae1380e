import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import root from 'otlp-decoder/build/src/generated/root.js'
import { type Untyped, until } from './client.ts'

// Generated from OpenTelemetry's .proto files. It shares no code with the encoder that Rondo uses.
const { ExportTraceServiceRequest } = (root as Untyped).opentelemetry.proto.collector.trace.v1

export type Collector = Awaited<ReturnType<typeof startCollector>>

const plain = ({ arrayValue, intValue, ...other }: Untyped) =>
  arrayValue?.values.map(plain) ?? (intValue === undefined ? Object.values(other)[0] : Number(intValue))
const byKey = (attributes: Untyped[] = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]))

function spansIn(body: Buffer, isJson: boolean): Untyped[] {
  const request = isJson
    ? JSON.parse(body.toString())
    : ExportTraceServiceRequest.toObject(ExportTraceServiceRequest.decode(body), { longs: String })
  const hex = (id) => (typeof id === 'object' ? Buffer.from(id).toString('hex') : id)
  return request.resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans[0].spans.map((span) => ({
      name: span.name,
      kind: span.kind,
      trace: hex(span.traceId),
      id: hex(span.spanId),
      parent: hex(span.parentSpanId),
      start: BigInt(span.startTimeUnixNano),
      end: BigInt(span.endTimeUnixNano),
      status: span.status,
      links: (span.links ?? []).map(({ traceId, spanId }) => `${hex(traceId)}-${hex(spanId)}`),
      attributes: byKey(span.attributes),
      resource: byKey(resource.attributes),
    })),
  )
}

/** An OTLP receiver on loopback. `spans` are those that it has answered with 200. */
export async function startCollector() {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: Buffer; spans: Untyped[] }[] = []
  const spans: Untyped[] = []
  let status: number | 'hang' = 200
  const server = createServer(async (req, res) => {
    const body = await buffer(req).catch(() => undefined)
    if (!body) return
    const sent = spansIn(body, req.headers['content-type'] === 'application/json')
    requests.push({ path: req.url, headers: req.headers, body, spans: sent })
    if (status === 200) spans.push(...sent)
    if (status !== 'hang') res.writeHead(status).end()
  })
  server.keepAliveTimeout = 0
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const soFar = ({ id }) => spans.filter(({ attributes }) => attributes['rondo.run.id'] === id)
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    soFar,
    answerWith(next: typeof status) {
      status = next
    },
    /** A run's spans, once it has been heard to end `times` times. */
    spansOf: (run, times = 1) =>
      until(() => soFar(run).filter(({ name }) => name.startsWith('invoke_workflow')).length >= times && soFar(run), {
        timeoutMs: 25_000,
      }),
    stop() {
      server.close()
      server.closeAllConnections()
    },
  }
}

/** Indented names, with errors and cancellations. Throws unless the spans are one tree, each within its parent's time. */
export function treeOf(spans: Untyped[]): string[] {
  const ids = new Set(spans.map(({ id }) => id))
  const roots = spans.filter(({ parent }) => !ids.has(parent))
  if (ids.size !== spans.length) throw new Error('a span came twice')
  if (roots.length !== 1) throw new Error(`the roots are ${roots.map(({ name }) => name)}`)
  const children = Map.groupBy(spans, ({ parent }) => parent)
  const lines = (span, above): string[] => {
    const { name, trace, start, end, attributes } = span
    const isWithin = name.startsWith('invoke_workflow') || (start >= above.start && end <= above.end)
    if (trace !== above.trace || end < start || !isWithin) throw new Error(`${name} is not within ${above.name}`)
    const ending = attributes['error.type'] ?? (attributes['rondo.cancelled'] && 'cancelled')
    const below = (children.get(span.id) ?? []).toSorted((a, b) => Number(a.start - b.start))
    return [
      ending ? `${name}: ${ending}` : name,
      ...below.flatMap((child) => lines(child, span)).map((line) => `  ${line}`),
    ]
  }
  return lines(roots[0], roots[0])
}
