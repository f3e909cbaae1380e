import * as z from 'zod'
import type { Listing } from '../../catalog/entry.ts'
import { route } from '../route.ts'

export const OPENAI_PREFIX = '/openai'

const modelShape = z.looseObject({ id: z.string(), object: z.literal('model') })

// The catalog does not record when a role was published.
const asModel = ({ name }: Listing) => ({ id: name, object: 'model', created: 0, owned_by: 'rondo' })

export const openAiRoutes = [
  route({
    method: 'POST',
    path: `${OPENAI_PREFIX}/v1/chat/completions`,
    id: 'createChatCompletion',
    summary: "Have a role answer a chat, in OpenAI's format. With `stream`, the answer is server-sent events",
    // The rest is checked by code that is loaded on first use.
    body: z.looseObject({ model: z.string(), messages: z.array(z.unknown()) }),
    responses: { 200: z.looseObject({ id: z.string(), choices: z.array(z.looseObject({})) }) },
    handle: async (call) => (await import('./completion.ts')).complete(call),
  }),
  route({
    method: 'GET',
    path: `${OPENAI_PREFIX}/v1/models`,
    id: 'listOpenAiModels',
    summary: 'List the roles as OpenAI lists models',
    responses: { 200: z.object({ object: z.literal('list'), data: z.array(modelShape) }) },
    async handle({ catalog }) {
      const roles = Object.values((await catalog.names(true)).roles)
      return { object: 'list', data: roles.sort((a, b) => (a.name < b.name ? -1 : 1)).map(asModel) }
    },
  }),
  route({
    method: 'GET',
    path: `${OPENAI_PREFIX}/v1/models/{name}`,
    id: 'getOpenAiModel',
    summary: 'Read a role as OpenAI describes a model',
    responses: { 200: modelShape },
    handle: async ({ catalog, params: { name = '' } }) => asModel(await catalog.listing('roles', name)),
  }),
]
