import * as z from 'zod'
import { parseDurationMs } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import type { Path, Report } from '../base/issue.ts'
import { isObject, type Json, toText } from '../base/json.ts'
import { type Approval, approvalSchema, buildApproval } from './approval.ts'
import { catalogName, duration, heading, json, jsonSchema, memoryUse, modelChoice, positive, record } from './fields.ts'
import { buildMemoryUse, type MemoryUse } from './memory-use.ts'
import { type ModelOptions, mergeOptions, modelOptions } from './model-options.ts'
import { compileSchema, type JsonSchema, type Schema } from './schema.ts'
import { checkSchema } from './schema-check.ts'
import { salvage } from './shape.ts'
import {
  compileExpression,
  compileTemplate,
  plainSite,
  type Site,
  splitText,
  type Template,
  UNCLOSED,
  writtenAs,
} from './template.ts'

export const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'] as const
export const isSafeMethod = (method: string): boolean => method === 'GET' || method === 'HEAD'

const headers = record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name'),
  z.union([z.string(), z.number(), z.boolean()], 'expected text'),
)

export const manifestSchema = z.strictObject({
  ...heading,
  input: jsonSchema.optional(),
  output: jsonSchema.optional(),
  idempotent: z.boolean().optional(),
  read_only: z.boolean().optional(),
  tags: z.array(z.string()).optional(),
  approval: approvalSchema.optional(),
  rate_limit: z
    .strictObject({
      calls: positive.max(100_000),
      per: duration.refine((text) => parseDurationMs(text) !== 0, 'must be longer than nothing'),
      key: z.string().optional(),
    })
    .optional(),
  memory: memoryUse.optional(),
  http: z
    .strictObject({
      url: z.string(),
      method: z
        .enum([...METHODS, ...METHODS.map((method) => method.toLowerCase())], `use one of: ${METHODS.join(', ')}`)
        .optional(),
      headers: headers.optional(),
      query: json.optional(),
      body: json.optional(),
      result: json.optional(),
    })
    .optional(),
  model: z
    .strictObject({
      prompt: z.string(),
      system: z.string().optional(),
      model: modelChoice.optional(),
      temperature: z.number().min(0).max(2).optional(),
      max_tokens: z.int().min(1).optional(),
      model_options: modelOptions.optional(),
    })
    .optional(),
  model_options: modelOptions.optional(),
  mcp: z.strictObject({ url: z.string(), headers: headers.optional(), tool: z.string().min(1).optional() }).optional(),
  code: catalogName.optional(),
})

export type ManifestDefinition = z.infer<typeof manifestSchema>

export type Implementation =
  | {
      type: 'http'
      method: string
      url: Template
      headers: Template
      query: Template
      body?: Template
      result?: Template
    }
  | { type: 'model'; prompt: Template; system?: Template; model?: string; options: ModelOptions }
  | { type: 'mcp'; url: Template; headers: Template; tool?: string }
  | { type: 'service' }
  | { type: 'code'; handler: string }

/** At most `calls` go out in any span of `perMs`, across a tenant's runs, for each value of `key`. */
export type RateLimit = { calls: number; perMs: number; key?: Template }

export interface Manifest {
  name: string
  description?: string
  input?: Schema
  output?: Schema
  /** Sending it again under the same key does no more than sending it once. */
  idempotent: boolean
  /** It changes nothing. This implies `idempotent`. */
  readOnly: boolean
  tags: string[]
  approval: Approval | false
  rateLimit?: RateLimit
  memory: MemoryUse
  /** The secrets that its expressions name. */
  secrets: Set<string>
  implementation: Implementation
}

/** The manifest of one of the engine's internal calls, such as a memory read. */
export const serviceManifest = (name: string): Manifest => ({
  name,
  idempotent: true,
  readOnly: true,
  tags: [],
  approval: false,
  memory: {},
  secrets: new Set(),
  implementation: { type: 'service' },
})

type Safety = Pick<Manifest, 'idempotent' | 'readOnly'>

/** `isSafe` is the default for both: true for GET, HEAD and models. */
export function safetyOf({ idempotent, read_only }: { idempotent?: Json; read_only?: Json }, isSafe: boolean): Safety {
  const readOnly = idempotent !== false && (typeof read_only === 'boolean' ? read_only : isSafe)
  return { readOnly, idempotent: readOnly || (typeof idempotent === 'boolean' ? idempotent : isSafe) }
}

/** The built-in `http_request` is told in its input what other protocols say in their manifests. */
export const takesSafetyAsInput = ({ implementation }: Manifest): boolean =>
  implementation.type === 'code' && implementation.handler === 'http_request'

function safetyOfCall(manifest: Manifest, input: Json): Safety {
  return takesSafetyAsInput(manifest) && isObject(input) ? safetyOf(input, isSafeMethod(methodOf(input))) : manifest
}

export const isIdempotent = (manifest: Manifest, input: Json): boolean => safetyOfCall(manifest, input).idempotent
export const isReadOnly = (manifest: Manifest, input: Json): boolean => safetyOfCall(manifest, input).readOnly

/** The method of an `http_request`. */
export function methodOf({ method, body }: { method?: Json; body?: Json }): string {
  return typeof method === 'string' ? method.toUpperCase() : body === undefined || body === null ? 'GET' : 'POST'
}

const IMPLEMENTATIONS = ['http', 'model', 'mcp', 'code'] as const

export function buildManifest(value: Json, report: Report): Manifest | undefined {
  const { data: definition, whole } = salvage(manifestSchema, value, report)
  if (!definition) return undefined
  if (IMPLEMENTATIONS.filter((key) => definition[key] !== undefined).length !== 1) {
    if (whole) report.error([], `a protocol has exactly one of: ${IMPLEMENTATIONS.join(', ')}`)
    return undefined
  }
  if (definition.model_options && !definition.model) report.error(['model_options'], 'is for a protocol with `model`')
  const secrets = new Set<string>()
  const site = (...roots: string[]) =>
    plainSite(
      ['input', 'run', ...(definition.memory?.read ? ['memory'] : []), ...roots],
      report.error.bind(report),
      (path, reads) => {
        for (const {
          keys: [key],
        } of reads.filter(({ root }) => root === 'secrets')) {
          if (key === undefined) report.error(path, 'name the secret, as in secrets.API_TOKEN')
          else secrets.add(key)
        }
      },
    )
  const schema = (key: string, source: JsonSchema | undefined) => {
    checkSchema(source, [key], report)
    return source === undefined ? undefined : compileSchema(source)
  }
  const implementation = buildImplementation(definition, site)
  const limit = definition.rate_limit
  const isSafe = implementation.type === 'http' ? isSafeMethod(implementation.method) : implementation.type === 'model'
  if (definition.read_only && definition.idempotent === false)
    report.error(['read_only'], 'a call that changes nothing is idempotent. Remove `idempotent: false`, or this')
  return {
    name: definition.name,
    description: definition.description,
    input: schema('input', definition.input),
    output: schema('output', definition.output),
    ...safetyOf(definition, isSafe),
    tags: definition.tags ?? [],
    approval: buildApproval(definition.approval, plainSite(['input', 'run'], report.error.bind(report)), report),
    rateLimit: limit && {
      calls: limit.calls,
      perMs: parseDurationMs(limit.per) ?? 0,
      key: limit.key === undefined ? undefined : compileTemplate(limit.key, ['rate_limit', 'key'], site()),
    },
    memory: buildMemoryUse(
      definition.memory,
      (query) => compileTemplate(query, ['memory', 'read', 'query'], site()),
      (text) => compileTemplate(text, ['memory', 'write', 'text'], site('output')),
    ),
    secrets,
    implementation,
  }
}

function buildImplementation(
  { http, model, model_options, mcp, code = '' }: ManifestDefinition,
  site: (...roots: string[]) => Site,
): Implementation {
  if (model) {
    // `secrets` is not in scope for a prompt: a model could repeat one in a form that redaction would miss.
    const text = (key: string, source: string) => compileTemplate(source, ['model', key], site())
    const system = model.system === undefined ? undefined : text('system', model.system)
    return {
      type: 'model',
      prompt: text('prompt', model.prompt),
      system,
      model: model.model,
      options: mergeOptions(
        { temperature: model.temperature, max_tokens: model.max_tokens },
        model_options,
        model.model_options,
      ),
    }
  }
  if (mcp) {
    const [url, request] = [
      compileUrl(mcp.url, ['mcp', 'url'], site('secrets')),
      compileTemplate(mcp.headers ?? {}, ['mcp', 'headers'], site('secrets')),
    ]
    return { type: 'mcp', url, headers: request, tool: mcp.tool }
  }
  if (!http) return { type: 'code', handler: code }
  const request = site('secrets')
  const method = http.method?.toUpperCase() ?? 'POST'
  if (isSafeMethod(method) && http.body !== undefined)
    request.error(['http', 'body'], `a ${method} has no body. Use \`query\``)
  const body = http.body === undefined ? '${ input }' : http.body
  return {
    type: 'http',
    method,
    url: compileUrl(http.url, ['http', 'url'], request),
    headers: compileTemplate(http.headers ?? {}, ['http', 'headers'], request),
    query: compileTemplate(http.query ?? {}, ['http', 'query'], request),
    body: isSafeMethod(method) ? undefined : compileTemplate(body, ['http', 'body'], request),
    result: http.result === undefined ? undefined : compileTemplate(http.result, ['http', 'result'], site('response')),
  }
}

/** An expression that begins a URL goes in as it is. Later ones are percent-encoded, unless wrapped in `raw()`. */
function compileUrl(text: string, path: Path, site: Site): Template {
  const parts = splitText(text.trim())
  if (!parts) site.error(path, UNCLOSED)
  else if (typeof parts[0] !== 'object' && !/^https?:\/\//i.test(parts[0] ?? ''))
    site.error(path, 'a URL starts with http:// or https://')

  const pieces = (parts ?? []).map((part, index) => {
    if (typeof part === 'string') return { value: () => part, encode: false }
    const unwrapped = /^raw\s*\((.*)\)$/s.exec(part.source)?.[1]
    return {
      value: compileExpression(unwrapped ?? part.source, path, site),
      encode: index > 0 && unwrapped === undefined,
    }
  })
  return writtenAs({ path, value: text }, (scope, meter) =>
    pieces.reduce((url, { value, encode }) => {
      const piece = toText(value(scope, meter))
      // URL parsers resolve `.` and `..` as path segments, even when they are percent-encoded.
      if (encode && /^\.\.?$/.test(piece) && !url.includes('?'))
        throw new Failure('invalid_url', `"${piece}" cannot be part of a URL's path`)
      return url + (encode ? encodeURIComponent(piece.toWellFormed()) : piece)
    }, ''),
  )
}

export const NEEDS_MCP = "calls to MCP servers come with rondo/mcp: add that to the Worker's extensions"
