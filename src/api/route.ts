import type * as z from 'zod'
import type { Noun } from '../catalog/entry.ts'
import type { IdempotencyKey } from '../conversation/idempotency.ts'
import type { IntentHooks } from '../intents/orchestrator.ts'
import type { Env } from '../platform/env.ts'
import type { Permission, Principal } from '../platform/principal.ts'
import type { Tenancy } from '../tenant/tenancy.ts'

/** What the API works with on behalf of one tenant. */
export interface Services extends Tenancy {
  intentHooks: IntentHooks
}

export type ServicesOf = (env: Env, principal: Principal) => Services

export interface Call<Query, Body> extends Services {
  request: Request
  env: Env
  params: Record<string, string | undefined>
  query: Query
  body: Body
  /** The body as it was sent. */
  text: string
  idempotencyKey?: IdempotencyKey
}

/** A route under `/v1`, with all that is needed to guard it, check its input and describe it. */
export interface Route<Query = unknown, Body = unknown> {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** With `{name}` for a parameter. */
  path: string
  id: string
  summary: string
  /** What the caller must be allowed to do. The default is `operate`. */
  permission?: Permission
  query?: z.ZodType<Query>
  /** A schema for JSON, or the kind of definition that the body is, in YAML or JSON. */
  body?: z.ZodType<Body> | Noun
  /** The body is a file's bytes, which `handle` reads from the request. */
  takesBytes?: boolean
  /** The request headers that `handle` reads. */
  headers?: string[]
  /** Whether a 200 has an `ETag`. */
  tagged?: boolean
  /** By status: a schema for JSON, a content type for anything else, or null for no body. */
  responses: Record<number, z.ZodType | string | null>
  /** Whether `Accept: text/event-stream` gives the run's events. */
  streams?: boolean
  /** Returns a response, or JSON for a 200. */
  handle(call: Call<Query, Body>): Promise<Response | object>
}

export const route = <Query, Body>(definition: Route<Query, Body>): Route => definition

export const ANY_TYPE = '*/*'

export const noContent = (): Response => new Response(null, { status: 204 })

export type McpServerLoader = () => Promise<{
  serveMcp(request: Request, services: Services, env: Env): Promise<Response>
}>
