import * as z from 'zod'
import { own } from '../../base/json.ts'
import { KINDS, type Kind, type Listing, singular } from '../../catalog/entry.ts'
import { check } from '../../catalog/publish.ts'
import { workflowOf } from '../../catalog/resolve.ts'
import { toMermaid } from '../../graph/mermaid.ts'
import { providerNames } from '../../models/providers.ts'
import { settingsOf } from '../../platform/settings.ts'
import { type Call, noContent, type Route, route } from '../route.ts'
import * as shapes from '../shapes.ts'

const versionQuery = z.object({ version: z.string().max(64).optional() })

const shown = ({ digest: _, ...listing }: Listing) => listing

function checkBody(kind: Kind, { text, catalog, handlers, env, tenant, params }: Call<unknown, unknown>) {
  const secrets = own(settingsOf(env).secrets, tenant) ?? {}
  return check(kind, text, { catalog, handlers, providers: providerNames(env), secrets }, params.name)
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
      body: noun,
      responses: { 200: shapes.published },
      async handle(call) {
        const { listing, definition, warnings } = await checkBody(kind, call)
        await call.catalog.put(kind, listing, { definition, source: call.text })
        return { name: listing.name, version: listing.version, warnings }
      },
    }),
    route({
      method: 'GET',
      path,
      id: `get${title}`,
      summary: `Read a ${noun}`,
      query: versionQuery,
      responses: { 200: shapes.definition },
      async handle({ catalog, params: { name = '' }, query }) {
        const listing = await catalog.listing(kind, name, true)
        const { version = listing.version } = query
        return {
          ...(version === listing.version ? shown(listing) : { name, version }),
          ...(await catalog.content(kind, name, version)),
        }
      },
    }),
    route({
      method: 'DELETE',
      path,
      id: `delete${title}`,
      summary: `Delete a ${noun} with all its versions. Runs keep theirs`,
      permission: 'administer',
      responses: { 204: null },
      handle: ({ catalog, params: { name = '' } }) => catalog.remove(kind, name).then(noContent),
    }),
  ]
}

export const catalogRoutes = [
  route({
    method: 'POST',
    path: '/v1/workflows/validate',
    id: 'validateWorkflow',
    summary: 'Compile a workflow without publishing it',
    body: 'workflow',
    responses: { 200: shapes.published },
    async handle(call) {
      const { listing, warnings } = await checkBody('workflows', call)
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
