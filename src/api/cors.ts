import type { MiddlewareHandler } from 'hono'
import { cors } from 'hono/cors'
import type { Env } from '../platform/env.ts'
import { sha256 } from '../platform/hash.ts'
import { settingsOf } from '../platform/settings.ts'
import { bearerOf } from './auth.ts'

const allowing = cors({
  origin(origin, c) {
    const { allowedOrigins, apiKeys } = settingsOf(c.env)
    // A key must never be in a page, so no page can read what one is answered.
    if (apiKeys?.has(sha256(bearerOf(c.req.raw) ?? ''))) return null
    return allowedOrigins.includes(origin) || allowedOrigins.includes('*') ? origin : null
  },
  allowMethods: ['GET', 'POST', 'DELETE'],
  exposeHeaders: ['content-disposition', 'location', 'retry-after', 'x-vercel-ai-ui-message-stream'],
  maxAge: 7_200,
})

/** Lets the pages of `ALLOWED_ORIGINS` call with a token. Without that setting it does nothing. */
export const crossOrigin: MiddlewareHandler<{ Bindings: Env }> = (c, next) =>
  c.req.header('origin') !== undefined && settingsOf(c.env).allowedOrigins.length > 0 ? allowing(c, next) : next()
