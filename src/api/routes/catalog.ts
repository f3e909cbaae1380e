import * as z from 'zod'
import { isoTime } from '../../base/duration.ts'
import { Failure, invalidRequest } from '../../base/failure.ts'
import { quote } from '../../base/issue.ts'
import { own } from '../../base/json.ts'
import type { ChangeOptions } from '../../catalog/catalog.ts'
import { KINDS, type Kind, type Listing, singular } from '../../catalog/entry.ts'
import { check } from '../../catalog/publish.ts'
import { workflowOf } from '../../catalog/resolve.ts'
import { toMermaid } from '../../graph/mermaid.ts'
import { providerNames } from '../../models/providers.ts'
import { jsonResponse } from '../../platform/large-json.ts'
import { settingsOf } from '../../platform/settings.ts'
import { etagOf, PRECONDITION_HEADERS, preconditionOf } from '../etag.ts'
import { type Call, noContent, type Route, route } from '../route.ts'
import * as shapes from '../shapes.ts'

const versionQuery = z.object({ version: z.string().max(64).optional() })

const versionsQuery = z.strictObject({
  cursor: z
    .string()
    .regex(/^[1-9]\d{0,14}$/, 'is not a `next_cursor` of this list')
    .optional(),
  limit: shapes.pageSize(1000, 50),
})

const shown = ({ digest: _, ...listing }: Listing) => listing

function checkBody(
  kind: Kind,
  { text, catalog, handlers, hasMcp, env, tenant }: Call<unknown, unknown>,
  name?: string,
) {
  const secrets = own(settingsOf(env).secrets, tenant) ?? {}
  return check(kind, text, { catalog, handlers, hasMcp, providers: providerNames(env), secrets }, name)
}

/** Checks `call.text` and makes it the current version. */
async function publish(kind: Kind, call: Call<unknown, unknown>, options: ChangeOptions): Promise<Response> {
  const { listing, definition, warnings } = await checkBody(kind, call, call.params.name)
  await call.catalog.put(kind, listing, { definition, source: call.text }, options)
  const { name, version } = listing
  return jsonResponse({ name, version, warnings }, { headers: etagOf(version) })
}

async function rollBack(kind: Kind, call: Call<unknown, { version: string }>): Promise<Response> {
  const { catalog, params, body, request, idempotencyKey } = call
  const { name } = await catalog.listing(kind, params.name ?? '', true)
  const { source } = await catalog.content(kind, name, body.version).catch((thrown) => {
    if (!(thrown instanceof Failure && thrown.error.code === 'version_not_found')) throw thrown
    const message = `${quote(name)} has no version ${quote(body.version)}. /v1/${kind}/${name}/versions lists them`
    throw invalidRequest('version', message)
  })
  // `*` keeps a rollback from bringing back a name that has just been deleted.
  const { match = ['*'], noneMatch } = preconditionOf(request)
  return publish(kind, { ...call, text: source }, { match, noneMatch, idempotencyKey })
}

function routesOf(kind: Kind): Route[] {
  const noun = singular(kind)
  const title = noun.replace(/^./, (letter) => letter.toUpperCase())
  const path = `/v1/${kind}/{name}`
  return [
    route({
      method: 'GET',
      path: `/v1/${kind}`,
      id: `list${title}s`,
      summary: `List ${kind}, by name`,
      query: z.object({ cursor: z.string().default(''), limit: shapes.pageSize(1000, 1000) }),
      responses: { 200: shapes.page(shapes.listing) },
      async handle({ catalog, query: { cursor, limit } }) {
        const rest = Object.values((await catalog.names(true))[kind]).filter(({ name }) => name > cursor)
        const items = rest.sort((a, b) => (a.name < b.name ? -1 : 1)).slice(0, limit)
        return { items: items.map(shown), next_cursor: rest.length > limit ? items.at(-1)?.name : null }
      },
    }),
    route({
      method: 'PUT',
      path,
      id: `put${title}`,
      summary: `Publish a ${noun}`,
      permission: 'administer',
      headers: PRECONDITION_HEADERS,
      body: noun,
      tagged: true,
      responses: { 200: shapes.published },
      handle: (call) => publish(kind, call, preconditionOf(call.request)),
    }),
    route({
      method: 'GET',
      path,
      id: `get${title}`,
      summary: `Read a ${noun}`,
      query: versionQuery,
      tagged: true,
      responses: { 200: shapes.definition },
      async handle({ catalog, params: { name = '' }, query }) {
        const listing = await catalog.listing(kind, name, true)
        const { version = listing.version } = query
        const content = await catalog.content(kind, name, version)
        const heading = version === listing.version ? shown(listing) : { name, version }
        const replaces = !listing.bundled && catalog.bundledVersion(kind, name) ? { replaces_bundled: true } : {}
        return jsonResponse({ ...heading, ...replaces, ...content }, { headers: etagOf(version) })
      },
    }),
    route({
      method: 'DELETE',
      path,
      id: `delete${title}`,
      summary: `Delete a ${noun} with all its versions. Runs keep theirs`,
      permission: 'administer',
      headers: PRECONDITION_HEADERS,
      responses: { 204: null },
      handle: ({ catalog, request, params: { name = '' } }) =>
        catalog.remove(kind, name, preconditionOf(request)).then(noContent),
    }),
    route({
      method: 'GET',
      path: `${path}/versions`,
      id: `list${title}Versions`,
      summary: `List a ${noun}'s versions, newest first`,
      query: versionsQuery,
      responses: { 200: shapes.page(shapes.definitionVersion) },
      async handle({ catalog, params: { name = '' }, query: { cursor, limit } }) {
        const before = cursor === undefined ? undefined : Number(cursor)
        const found = await catalog.versions(kind, name, { before, limit: limit + 1 })
        const items = found.slice(0, limit).map(({ version, publishedAt, position }, index) => ({
          version,
          published_at: publishedAt === null ? null : isoTime(publishedAt),
          current: index === 0 && cursor === undefined,
          ...(position === 0 && { bundled: true }),
        }))
        return { items, next_cursor: found.length > limit ? String(found[limit - 1]?.position) : null }
      },
    }),
    route({
      method: 'POST',
      path: `${path}/rollback`,
      id: `rollback${title}`,
      summary: `Publish an earlier version of a ${noun} again`,
      permission: 'administer',
      headers: PRECONDITION_HEADERS,
      body: z.strictObject({ version: z.string().min(1).max(64) }),
      tagged: true,
      responses: { 200: shapes.published },
      handle: (call) => rollBack(kind, call),
    }),
  ]
}

export const catalogRoutes = [
  route({
    method: 'POST',
    path: '/v1/workflows/validate',
    id: 'validateWorkflow',
    summary: 'Compile a workflow without publishing it',
    query: z.object({ name: z.string().optional().describe('The name that a `PUT` would have in its path') }),
    body: 'workflow',
    responses: { 200: shapes.published },
    async handle(call) {
      const { listing, warnings } = await checkBody('workflows', call, call.query.name)
      return { name: listing.name, version: listing.version, warnings }
    },
  }),
  route({
    method: 'GET',
    path: '/v1/workflows/{name}/graph',
    id: 'drawWorkflow',
    summary: 'Draw a workflow as a Mermaid flowchart',
    query: versionQuery,
    responses: { 200: 'text/plain' },
    async handle({ catalog, params: { name = '' }, query }) {
      const { version } = await catalog.listing('workflows', name, true)
      return new Response(toMermaid(workflowOf(await catalog.definition('workflows', name, query.version ?? version))))
    },
  }),
  ...KINDS.flatMap(routesOf),
]
