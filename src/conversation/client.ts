import * as z from 'zod'
import { checkTask } from '../agent/agent-task.ts'
import { parseDurationMs } from '../base/duration.ts'
import { Failure, invalidRequest } from '../base/failure.ts'
import { stringifyJson } from '../base/json-text.ts'
import { exceeded, LIMITS } from '../base/limits.ts'
import { checkSize } from '../base/size.ts'
import type { Catalog } from '../catalog/catalog.ts'
import { type Pinned, pin, pinTurn, type TurnKind } from '../catalog/resolve.ts'
import { inputFor, labelsFor } from '../engine/admission.ts'
import type { FileInfo } from '../engine/dialogue.ts'
import type { SuppliedChat } from '../engine/supplied-chat.ts'
import { callerId, duration, json, modelChoice, parseModels } from '../graph/fields.ts'
import { labels } from '../graph/labels.ts'
import { ON_BUSY } from '../graph/trigger.ts'
import { faultOfModels, NO_MODEL } from '../models/providers.ts'
import type { Env } from '../platform/env.ts'
import { derivedUuid, sha256 } from '../platform/hash.ts'
import { checkListed, checkOwnUser, type Principal, tokenIn } from '../platform/principal.ts'
import { conversationPart, type Remote, type Repeatable } from '../platform/rpc.ts'
import { modelSettingsOf, settingsOf } from '../platform/settings.ts'
import { allowedUrl } from '../protocols/egress.ts'
import type { Said } from './chatting.ts'
import type { EventStream } from './event-lines.ts'
import type { IdempotencyKey, Receipt } from './idempotency.ts'
import { parseRunId } from './ids.ts'
import { usageOf } from './listing.ts'
import type { PeerService } from './peer-service.ts'
import type { Repair } from './repair.ts'
import type { ConversationService, Delivered, Delivery } from './service.ts'
import type { StartRequest } from './starting.ts'
import type { Cause } from './storage/meta.ts'
import { sendUpload, type Upload } from './uploading.ts'

export const runRequest = z
  .strictObject({
    workflow: z.string().max(64),
    input: json.optional(),
    version: z.string().max(64).optional(),
    conversation_id: callerId.optional(),
    user_id: callerId.optional(),
    labels: labels.optional(),
    on_busy: z.enum(ON_BUSY).optional(),
    debounce: z.strictObject({ key: callerId, for: duration }).optional(),
    callback_url: z.string().max(2048).optional(),
  })
  .refine((request) => !request.debounce || request.conversation_id, {
    path: ['debounce'],
    message: 'needs a `conversation_id`, within which to look for a burst',
  })

export type RunRequest = z.infer<typeof runRequest>

export const messageRequest = z
  .strictObject({
    text: z.string(),
    files: z.array(z.string().max(64)).max(LIMITS.messageFiles).optional(),
    role: z.string().max(64).optional(),
    model: modelChoice.optional(),
    user_id: callerId.optional(),
    labels: labels.optional(),
    on_busy: z.enum(ON_BUSY).optional(),
  })
  .refine(({ text, files = [] }) => /\S/.test(text) || files.length > 0, { path: ['text'], message: 'cannot be empty' })

export type MessageRequest = z.infer<typeof messageRequest>

export type RepairRequest = {
  action: 'retry' | 'cancel' | 'migrate'
  version?: string
  resend_unknown?: boolean
  dry_run?: boolean
}

const LATEST = 'latest'

const NOT_FOR_TOKENS = ['model', 'version', 'labels', 'debounce', 'callback_url'] as const

// Reads, and changes that come with an idempotency key. Making up a key for the others would cost each a stored row.
const REPEATABLE: Repeatable<ConversationService> = {
  read: true,
  events: true,
  state: true,
  messages: true,
  download: true,
  awaitListing: true,
  describe: true,
  transactions: true,
  locate: true,
  findKey: true,
  getValue: true,
  point: true,
  ownsTransaction: true,
  exportUser: true,
  request: true,
  pinnable: true,
  tryAction: true,
  transcript: true,
  resumeTurn: true,
  decideCalls: true,
  recordSentence: (_sentence, _answer, _run, key) => key !== undefined,
  start: (_request, key) => key !== undefined,
  say: (_message, _turn, key) => key !== undefined,
  act: (_run, _action, key) => key !== undefined,
  fork: (_run, _at, _state, key) => key !== undefined,
  intent: (_intent, _fresh, key) => key !== undefined,
}

/** One tenant's conversations, as the Worker reaches them. */
export class Conversations {
  readonly #env: Env
  readonly #principal: Principal
  readonly #catalog: Catalog
  readonly #user: string | undefined

  constructor(env: Env, principal: Principal, catalog: Catalog, user?: string) {
    this.#user = user
    this.#principal = principal
    this.#env = env
    this.#catalog = catalog
  }

  at(id: string): Remote<ConversationService> {
    return conversationPart<ConversationService>(this.#env, this.#principal, id, REPEATABLE, this.#user)
  }

  /** A conversation, as Rondo's own objects reach it. */
  peer(id: string): Remote<PeerService> {
    return conversationPart<PeerService>(this.#env, this.#principal, id)
  }

  /** The same conversations, where whatever is stored is stored for this user. */
  for(user: string | undefined): Conversations {
    return new Conversations(this.#env, this.#principal, this.#catalog, user)
  }

  /** The same conversations, for a token's user or the one that a key names. */
  forSenderOf({ user_id }: { user_id?: string }): Conversations {
    return this.for(this.#userOf({ user_id }))
  }

  /** The user that a request is for. Throws a `Failure` if it comes from a token, and chooses what a token may not. */
  #userOf(request: Partial<RunRequest & MessageRequest>): string | undefined {
    const token = tokenIn(this.#principal)
    if (!token) return request.user_id
    checkOwnUser(token, request.user_id)
    const chosen = NOT_FOR_TOKENS.find((member) => request[member] !== undefined)
    if (chosen) throw new Failure('forbidden', `a token cannot choose \`${chosen}\``)
    return token.user
  }

  /** The tenant's count lags by a moment, so a burst can pass the limit by as much as the rate limit allows. */
  async #checkRunLimit(): Promise<void> {
    const token = tokenIn(this.#principal)
    if (!token) return
    const { unfinished } = await usageOf(this.#env, token)
    if (unfinished >= LIMITS.userRuns)
      throw exceeded(
        'user_runs',
        LIMITS.userRuns,
        `this user already has the limit of ${LIMITS.userRuns} unfinished runs. Cancel some, or wait`,
      )
  }

  /** Pins the definitions and checks the request. `inputPath` is the name that errors give the input. */
  async prepare(request: RunRequest, inputPath = 'input'): Promise<StartRequest> {
    const userId = this.#userOf(request)
    checkListed(this.#principal, 'workflows', request.workflow)
    const [{ pinned, workflow }] = await Promise.all([
      pin(this.#catalog, request.workflow, request.version),
      this.#checkRunLimit(),
    ])
    const input = inputFor(workflow, request.input === undefined ? {} : request.input, inputPath)
    const { debounce, callback_url: callbackUrl } = request
    if (callbackUrl !== undefined) allowedUrl(callbackUrl, settingsOf(this.#env).allowedHosts)
    return {
      pinned,
      input,
      callbackUrl,
      userId,
      labels: labelsFor(workflow, input, request.labels),
      onBusy: request.on_busy,
      debounce: debounce && { key: debounce.key, forMs: parseDurationMs(debounce.for) ?? 0 },
    }
  }

  async say(
    conversation: string,
    { messageId, isEdit, ...message }: MessageRequest & Pick<Said, 'messageId' | 'isEdit'>,
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const user = this.#userOf(message)
    // Pass a failure on instead of throwing it: only the conversation knows whether the message needs a new turn. One
    // that answers a request, or repeats an earlier message, does not.
    const turn = await this.#prepareTurn({ ...message, user_id: user }).catch((thrown) => {
      if (thrown instanceof Failure) return { refusal: thrown.error }
      throw thrown
    })
    return this.at(conversation).say(
      { text: message.text, user, files: message.files, messageId, isEdit },
      turn,
      idempotencyKey,
      delivery,
    )
  }

  /** Stores a file in a conversation, which it creates if need be. */
  upload(conversation: string, file: Upload, idempotencyKey?: IdempotencyKey): Promise<FileInfo> {
    const user = this.#userOf({ user_id: file.user_id })
    const key = idempotencyKey && {
      ...idempotencyKey,
      fingerprint: sha256(stringifyJson([idempotencyKey.fingerprint, file.name, file.media_type, user])),
    }
    return sendUpload(this.#env, tokenIn(this.#principal), this.for(user).at(conversation), file, key)
  }

  /** Has the last turn's answer written again. Null if the conversation never got that message. */
  async regenerate(
    conversation: string,
    { role, model, user_id }: Omit<MessageRequest, 'text'>,
    messageId: string,
    key: IdempotencyKey,
  ): Promise<EventStream | null> {
    // The text is the stored one, which the conversation fills in.
    const chosen = { text: '', role, model, user_id: this.#userOf({ model, user_id }) }
    const [withTools, withoutTools] = await Promise.all([this.#prepareTurn(chosen), this.#prepareTurn(chosen, false)])
    return this.for(chosen.user_id).at(conversation).regenerate({ messageId, withTools, withoutTools }, key)
  }

  async #prepareTurn(
    { text, files = [], role = 'assistant', model, user_id, labels, on_busy }: MessageRequest,
    mayCallTools = true,
  ): Promise<StartRequest> {
    checkListed(this.#principal, 'roles', role)
    const fault = faultOfModels(this.#env, parseModels(model) ?? [])
    if (fault) throw invalidRequest('model', fault)
    const input = { text, role, ...(model && { model }), ...(files.length > 0 && { files }) }
    const [{ pinned }] = await Promise.all([this.#pinTurn('chat', input, mayCallTools), this.#checkRunLimit()])
    return { pinned, input, userId: user_id, labels, onBusy: on_busy }
  }

  /** Also checks that the turn has a model, and that its text fits that model's window. */
  async #pinTurn(
    kind: TurnKind,
    { text, role, model }: { text: string; role: string; model?: string },
    mayCallTools = true,
  ) {
    const settings = settingsOf(this.#env)
    const turn = await pinTurn(this.#catalog, kind, role, mayCallTools)
    const [first] = parseModels(model ?? turn.role.model) ?? settings.models
    if (!first) throw new Failure('model_not_configured', NO_MODEL)
    checkTask(text, modelSettingsOf(settings, first).context_tokens)
    return turn
  }

  /**
   * Starts a turn on a chat that the caller supplies, in a conversation of its own. `isResent` says that the caller has
   * sent this request before, and got no answer.
   */
  complete(
    { chat, userId, isResent }: { chat: SuppliedChat; userId?: string; isResent: boolean },
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const prepare = async () => {
      checkSize(chat, 'the messages')
      const { pinned, role } = await this.#pinTurn('completion', chat)
      const mayAct = chat.may_call_tools && role.tools.length + role.workflows.length > 0
      if (isResent && mayAct && !idempotencyKey) {
        throw new Failure(
          'outcome_unknown',
          "this is a client's automatic retry, and the first try may have called the role's tools, so it was not run. " +
            'GET /v1/runs?workflow=completion shows what happened. Send an Idempotency-Key to make retries safe',
        )
      }
      return { pinned, input: chat, userId }
    }
    return this.#start(undefined, prepare, idempotencyKey, delivery)
  }

  /** `cause` is set if another run has caused this one. */
  start(
    request: RunRequest,
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
    cause?: Cause,
  ): Promise<Delivered> {
    const prepare = async () => ({ ...(await this.prepare(request)), cause })
    return this.#start(request.conversation_id, prepare, idempotencyKey, delivery)
  }

  /** The definitions for a run to go on under: that version of its workflow, or `latest`, with today's manifests and roles. */
  async pinAnew(run: string, version: string): Promise<Pinned> {
    // Whoever has just published a fix must get it, though it was published through another isolate.
    const [{ workflow, turn }] = await Promise.all([
      this.at(parseRunId(run).conversation).pinnable(run),
      this.#catalog.names(true),
    ])
    try {
      if (!turn) return (await pin(this.#catalog, workflow, version === LATEST ? undefined : version)).pinned
      const { pinned } = await pinTurn(this.#catalog, turn.kind, turn.role, turn.mayCallTools)
      if (version === LATEST || version === pinned.version) return pinned
      throw new Failure('version_not_found', `a turn has no versions to choose from. Give "${LATEST}"`)
    } catch (thrown) {
      if (!(thrown instanceof Failure && thrown.error.code.endsWith('_not_found'))) throw thrown
      throw invalidRequest('version', thrown.message)
    }
  }

  /** Does one run's part of a batch. Throws a `Failure` if the run refuses. */
  async repair(run: string, request: RepairRequest, idempotencyKey: IdempotencyKey): Promise<void> {
    const { action: type, version, resend_unknown: resendUnknown, dry_run: isDry } = request
    const conversation = this.at(parseRunId(run).conversation)
    let action: Repair | { type: 'cancel' } = { type: 'cancel' }
    if (type === 'migrate') action = { type, pinned: await this.pinAnew(run, version ?? LATEST) }
    else if (type === 'retry') {
      const pinned = version === undefined ? undefined : await this.pinAnew(run, version)
      action = { type, pinned, resendUnknown, isInBatch: true }
    }
    await (isDry
      ? conversation.tryAction(run, action)
      : conversation.act(run, action, idempotencyKey, { waitMs: 0, omit: ['state', 'waiting'] }))
  }

  async #start(
    id: string | undefined,
    prepare: () => Promise<StartRequest>,
    idempotencyKey: IdempotencyKey | undefined,
    delivery: Delivery,
  ): Promise<Delivered> {
    const conversation = this.at(id ?? (idempotencyKey ? derivedUuid(idempotencyKey.key) : crypto.randomUUID()))
    const prepared = await prepare().catch(async (thrown) => {
      // A repeated request gets the original run, even if the workflow has since been changed or deleted.
      const receipt =
        idempotencyKey && thrown instanceof Failure && ((await conversation.findKey(idempotencyKey)) as Receipt | null)
      if (receipt) return receipt
      throw thrown
    })
    return 'run' in prepared
      ? conversation.read(prepared.run, delivery)
      : conversation.start(prepared, idempotencyKey, delivery)
  }
}
