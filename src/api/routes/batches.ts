import * as z from 'zod'
import { Failure } from '../../base/failure.ts'
import { stringifyJson } from '../../base/json-text.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import { tenantPart } from '../../platform/rpc.ts'
import { type BatchRequest, batchRequest } from '../../tenant/batch-request.ts'
import type { TenantParts } from '../../tenant/parts.ts'
import { type Call, route } from '../route.ts'
import * as shapes from '../shapes.ts'

const batchesOf = ({ env, principal }: Call<unknown, unknown>) =>
  tenantPart<TenantParts['batches']>(env, principal, 'batches', { read: true, create: (_, key) => key !== undefined })

async function checkVersion(catalog: Catalog, { filter: { workflow }, version }: BatchRequest) {
  if (workflow === undefined || version === undefined || version === 'latest') return
  await catalog.content('workflows', workflow, version).catch((thrown) => {
    if (!(thrown instanceof Failure) || thrown.error.code !== 'version_not_found') throw thrown
    const errors = [{ path: 'version', message: thrown.message }]
    throw new Failure('invalid_request', `version: ${thrown.message}`, { details: { errors } })
  })
}

export const batchRoutes = [
  route({
    method: 'POST',
    path: '/v1/batches',
    id: 'createBatch',
    summary: 'Retry, cancel or migrate all the runs that match a filter. The batch goes on by itself',
    query: z.strictObject({}),
    body: batchRequest,
    responses: { 202: shapes.batch },
    async handle(call) {
      await checkVersion(call.catalog, call.body)
      const batch = await batchesOf(call).create(call.body, call.idempotencyKey)
      const headers = { 'content-type': 'application/json', location: `/v1/batches/${batch.id}` }
      return new Response(stringifyJson(batch), { status: 202, headers })
    },
  }),
  route({
    method: 'GET',
    path: '/v1/batches/{id}',
    id: 'getBatch',
    summary: "Read a batch's progress",
    query: z.strictObject({}),
    responses: { 200: shapes.batch },
    handle: (call) => batchesOf(call).read(call.params.id ?? ''),
  }),
]
