import * as z from 'zod'
import { baseUrl } from './model-settings.ts'

// The settings for traces, under the names and with the meanings that OpenTelemetry gives them.

export interface TraceSettings {
  /** Where spans are posted. */
  url: string
  headers: [name: string, value: string][]
  protocol: 'http/protobuf' | 'http/json'
  serviceName: string
  capturesContent: boolean
}

function parseHeader(entry: string): [name: string, value: string] | undefined {
  const [, name, encoded = ''] = /^([\w!#$%&'*+.^`|~-]+)\s*=\s*(.*)$/.exec(entry.trim()) ?? []
  const value = encoded.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
  return name && /^[ -~]*$/.test(value) ? [name, value] : undefined
}

/** Errors never quote the text, which usually holds a key. */
const headers = z.string().transform((text, context) =>
  text
    .split(',')
    .filter((entry) => entry.trim() !== '')
    .flatMap((entry, index) => {
      const header = parseHeader(entry)
      if (!header)
        context.addIssue({ code: 'custom', message: `entry ${index + 1} is not name=value in printable ASCII` })
      return header ? [header] : []
    }),
)

const isPlain = (url: string) => !/[?#]|^[^/]*\/\/[^/]*@/.test(url)

export const traceVariables = z.object({
  OTEL_EXPORTER_OTLP_ENDPOINT: baseUrl.refine(isPlain, 'expected a URL with no password, query or fragment'),
  OTEL_EXPORTER_OTLP_HEADERS: headers.default([]),
  OTEL_EXPORTER_OTLP_PROTOCOL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['http/protobuf', 'http/json'], 'expected http/protobuf or http/json. A Worker cannot speak gRPC'))
    .default('http/protobuf'),
  OTEL_SERVICE_NAME: z.string().default('rondo'),
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: z
    .union(
      [
        z.boolean(),
        z.stringbool({ truthy: ['true', 'span_only', 'span_and_event'], falsy: ['false', 'no_content', 'event_only'] }),
      ],
      'expected true or false',
    )
    .default(false),
})

export const traceSettingsOf = (data: z.infer<typeof traceVariables>): TraceSettings => ({
  url: `${data.OTEL_EXPORTER_OTLP_ENDPOINT.replace(/\/+$/, '')}/v1/traces`,
  headers: data.OTEL_EXPORTER_OTLP_HEADERS,
  protocol: data.OTEL_EXPORTER_OTLP_PROTOCOL,
  serviceName: data.OTEL_SERVICE_NAME,
  capturesContent: data.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT,
})
