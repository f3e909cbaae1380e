import { type BatchWaitOptions, waitForBatch } from './batch-waiting.ts'
import type { TypedStoredEvent } from './event-types.ts'
import { type FollowOptions, follow } from './events.ts'
import { asSentFilter, conditionally, preconditionHeaders } from './parameters.ts'
import { type CallOptions, type ClientOptions, type RequestOptions, readJson, send } from './transport.ts'
import type {
  Batch,
  BatchRequest,
  Caller,
  Conversation,
  ConversationListing,
  Definition,
  DefinitionVersion,
  FileInfo,
  IntentRequest,
  IntentResult,
  Json,
  JsonObject,
  Kind,
  Listing,
  Message,
  MessageRequest,
  OpenRequest,
  Page,
  Precondition,
  Published,
  RequestFilter,
  RequestGroup,
  RequestListing,
  Run,
  RunFilter,
  RunListing,
  RunRequest,
  Token,
  TokenRequest,
  UsageItem,
  UsageQuery,
} from './types.ts'

export type { EventType, TypedEvent, TypedReasoningEvent, TypedStoredEvent } from './event-types.ts'
export { type CallOptions, type ClientOptions, RondoError } from './transport.ts'
export type * from './types.ts'
export type { BatchWaitOptions, FollowOptions }

export type UploadOptions = Omit<CallOptions, 'wait'> & { name?: string; mediaType?: string; userId?: string }

export type Client = ReturnType<typeof createClient>

const at = (collection: string, id: string) => `/v1/${collection}/${encodeURIComponent(id)}`
const asBody = (definition: string | object): RequestOptions =>
  typeof definition === 'string' ? { text: definition } : { json: definition }

/** A typed client for the HTTP API. It runs in browsers, Node and Workers. A refusal is thrown as a `RondoError`. */
export function createClient(options: ClientOptions) {
  const call = async <T>(method: string, path: string, request?: RequestOptions) =>
    readJson<T>(options, await (await send(options, method, path, request)).text())
  const remove = async (path: string, request?: RequestOptions) => void (await send(options, 'DELETE', path, request))
  const act = (id: string, action: string, json: object, more?: CallOptions) =>
    call<Run>('POST', `${at('runs', id)}/${action}`, { ...more, json })

  return {
    catalog: {
      list: (kind: Kind, query?: { cursor?: string; limit?: number }) =>
        call<Page<Listing>>('GET', `/v1/${kind}`, { query }),
      get: (kind: Kind, name: string, version?: string) =>
        call<Definition>('GET', at(kind, name), { query: { version } }),
      /** Takes YAML text, JSON text or a value. */
      publish: (kind: Kind, name: string, definition: string | object, precondition?: Precondition) =>
        call<Published>('PUT', at(kind, name), { ...asBody(definition), ...conditionally(precondition) }),
      delete: (kind: Kind, name: string, precondition?: Pick<Precondition, 'ifMatch'>) =>
        remove(at(kind, name), conditionally(precondition)),
      /** Newest first. */
      versions: (kind: Kind, name: string, query?: { cursor?: string; limit?: number }) =>
        call<Page<DefinitionVersion>>('GET', `${at(kind, name)}/versions`, { query }),
      /** Publishes an earlier version again. */
      rollback: (
        kind: Kind,
        name: string,
        version: string,
        { ifMatch, ...more }: Omit<CallOptions, 'wait'> & Pick<Precondition, 'ifMatch'> = {},
      ) =>
        call<Published>('POST', `${at(kind, name)}/rollback`, {
          ...more,
          json: { version },
          headers: preconditionHeaders({ ifMatch }),
        }),
      /** `name` is for a source that has none of its own. */
      validate: (workflow: string | object, { name, ...more }: CallOptions & { name?: string } = {}) =>
        call<Published>('POST', '/v1/workflows/validate', { ...more, ...asBody(workflow), query: { name } }),
      /** A Mermaid flowchart. */
      graph: async (workflow: string, version?: string) =>
        (await send(options, 'GET', `${at('workflows', workflow)}/graph`, { query: { version } })).text(),
    },

    runs: {
      start: (request: RunRequest, more?: CallOptions) => call<Run>('POST', '/v1/runs', { ...more, json: request }),
      get: (id: string, more?: CallOptions) => call<Run>('GET', at('runs', id), more),
      list: async (filter?: RunFilter) => call<Page<RunListing>>('GET', '/v1/runs', { query: asSentFilter(filter) }),
      /** One page of stored events. */
      history: (id: string, query?: { after?: number; limit?: number }) =>
        call<Page<TypedStoredEvent>>('GET', `${at('runs', id)}/events`, { query }),
      /** The run's events until it ends. It reconnects by itself. */
      events: <Reasoning extends boolean = false>(id: string, more: FollowOptions<Reasoning> = {}) =>
        follow(options, at('runs', id), more),
      state: (id: string, seq?: number, more?: CallOptions) =>
        call<{ seq: number; state: JsonObject }>('GET', `${at('runs', id)}/state`, { ...more, query: { at: seq } }),
      answer: (
        id: string,
        requestId: string,
        value: Json,
        { answeredBy, ...more }: CallOptions & { answeredBy?: string } = {},
      ) => act(id, 'answers', { request_id: requestId, value, answered_by: answeredBy }, more),
      signal: (id: string, name: string, data?: Json, more?: CallOptions) => act(id, 'signals', { name, data }, more),
      cancel: (id: string, more?: CallOptions) => act(id, 'cancel', {}, more),
      /**
       * With `resendUnknown`, every call that the failure cut off is sent again, though each may have had its effect.
       * With a `version`, or `latest`, the run goes on under that and today's manifests and roles.
       */
      retry: (
        id: string,
        { resendUnknown, version, ...more }: CallOptions & { resendUnknown?: boolean; version?: string } = {},
      ) => act(id, 'retry', { resend_unknown: resendUnknown, version }, more),
      /** Moves a waiting or queued run to a version, or `latest`, and to today's manifests and roles. */
      migrate: (id: string, version: string, more?: CallOptions) => act(id, 'migrate', { version }, more),
      fork: (id: string, from: { at: number; state?: JsonObject }, more?: CallOptions) => act(id, 'fork', from, more),
    },

    batches: {
      /** The batch goes on by itself. */
      create: async ({ filter, ...request }: BatchRequest, more?: Omit<CallOptions, 'wait'>) =>
        call<Batch>('POST', '/v1/batches', { ...more, json: { ...request, filter: asSentFilter(filter) } }),
      get: (id: string, more?: Pick<CallOptions, 'signal'>) => call<Batch>('GET', at('batches', id), more),
      /** Gives the batch once it has completed. The runs that it retried may still be going on. */
      wait: (id: string, more: BatchWaitOptions = {}) => waitForBatch(options, at('batches', id), more),
    },

    usage: {
      get: (query?: UsageQuery) => call<Page<UsageItem>>('GET', '/v1/usage', { query }),
    },

    requests: {
      /** The open requests to people, oldest first. */
      list: (query?: RequestFilter) =>
        call<Page<RequestListing> & { total: number; groups: RequestGroup[] }>('GET', '/v1/requests', { query }),
      get: (runId: string, id: string) =>
        call<OpenRequest>('GET', `${at('runs', runId)}/requests/${encodeURIComponent(id)}`),
    },

    conversations: {
      list: (query?: { user_id?: string; without_user?: true; cursor?: string; limit?: number }) =>
        call<Page<ConversationListing>>('GET', '/v1/conversations', { query }),
      get: (id: string) => call<Conversation>('GET', at('conversations', id)),
      delete: (id: string) => remove(at('conversations', id)),
      messages: (id: string, query?: { after?: number; limit?: number }) =>
        call<Page<Message>>('GET', `${at('conversations', id)}/messages`, { query }),
      /** Gives the turn's run, or the run whose request the message answered. */
      send: (id: string, message: MessageRequest, more?: CallOptions) =>
        call<Run>('POST', `${at('conversations', id)}/messages`, { ...more, json: message }),
    },

    files: {
      /** The name and type are a `File`'s or a `Blob`'s own, unless they are given. */
      upload(
        conversation: string,
        bytes: Blob | ArrayBuffer | Uint8Array | string,
        { name, mediaType, userId, ...more }: UploadOptions = {},
      ) {
        const blob = bytes instanceof Blob ? bytes : new Blob([bytes as ArrayBuffer])
        const type = mediaType ?? (blob.type || (typeof bytes === 'string' ? 'text/plain' : 'application/octet-stream'))
        const query = { name: name ?? ('name' in blob ? blob.name : undefined), user_id: userId }
        const request = { ...more, blob, query, headers: { 'content-type': type } }
        return call<FileInfo>('POST', `${at('conversations', conversation)}/files`, request)
      },
      download: async (conversation: string, id: string, more?: Pick<CallOptions, 'signal'>): Promise<Blob> =>
        (
          await send(options, 'GET', `${at('conversations', conversation)}/files/${encodeURIComponent(id)}`, more)
        ).blob(),
    },

    /** For a page that uses the AI SDK's `useChat`, whose own transport sends and resumes. Give its `UIMessage` as the type. */
    chat: {
      messages: async <UiMessage = JsonObject>(id: string) =>
        (await call<{ messages: UiMessage[] }>('GET', at('chat', id))).messages,
      /** Stops the answer to that message of the user's, or else the last answer. */
      cancel: async (id: string, messageId?: string) =>
        void (await send(options, 'POST', `${at('chat', id)}/cancel`, { json: { message_id: messageId }, retries: 0 })),
    },

    intents: {
      send: (intent: IntentRequest, more?: CallOptions) =>
        call<IntentResult>('POST', '/v1/intents', { ...more, json: intent }),
    },

    caller: {
      /** The key's tenant and access. */
      get: () => call<Caller>('GET', '/v1/caller'),
    },

    tokens: {
      create: (request: TokenRequest) => call<Token>('POST', '/v1/tokens', { json: request }),
    },

    users: {
      export: (id: string) => call<JsonObject>('GET', `${at('users', id)}/export`),
      erase: (id: string) => remove(at('users', id)),
      eraseMemory: (id: string) => remove(`${at('users', id)}/memory`),
      revokeTokens: (id: string) => remove(`${at('users', id)}/tokens`),
    },
  }
}
