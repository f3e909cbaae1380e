import { quote } from '../base/issue.ts'
import type { Env } from '../platform/env.ts'

export interface RouteCall {
  request: Request
  env: Env
  params: Record<string, string | undefined>
}

/** A route of an extension. `handle` returns a response, or JSON for a 200. A `Failure` becomes a problem response. */
export type ExtensionRoute = {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** With `{name}` for a parameter. It begins with a segment of the extension's own, such as `/billing`. */
  path: string
} & (
  | {
      /** The least access that the caller's key must have. */
      access: 'run' | 'admin'
      handle(call: RouteCall & { tenant: string }): Response | object | Promise<Response | object>
    }
  | {
      /** No key is asked for, so the route must check its caller itself. */
      access: 'public'
      handle(call: RouteCall): Response | object | Promise<Response | object>
    }
)

const PATH = /^(\/[\w.-]+)(\/([\w.-]+|\{\w+\}))*$/
const CORE_SEGMENTS = ['/v1', '/health', '/openapi.json', '/schemas', '/hooks', '/mcp', '/answer']

/** Says what is wrong with a route, if anything is. */
export function faultOfRoute({ method, path, access, handle }: ExtensionRoute): string | undefined {
  const [, first] = PATH.exec(path) ?? []
  const route = `the route ${quote(`${method} ${path}`)}`
  if (!['GET', 'POST', 'PUT', 'DELETE'].includes(method)) return `${route} needs the method GET, POST, PUT or DELETE`
  if (first === undefined) return `${route} needs a path such as /billing/{id}`
  if (CORE_SEGMENTS.includes(first))
    return `${route} is under ${first}, which is Rondo's own. Begin it with another name`
  if (!['public', 'run', 'admin'].includes(access)) return `${route} needs an \`access\` of "public", "run" or "admin"`
  return typeof handle === 'function' ? undefined : `${route} needs a \`handle\` function`
}
