// All that `rondo/core` exports besides `createRondo` and `OrchestratorFactory`, and so all that an extension may use.
// Nothing here needs a Worker to load, so the code of an extension can be tested in Node.

export type { ExtensionRoute, RouteCall } from './api/extension-route.ts'
export { parseDurationMs } from './base/duration.ts'
export { Failure, messageOf } from './base/failure.ts'
export { formatIssue, quote, Report } from './base/issue.ts'
export { isObject, type Json, type JsonObject, own } from './base/json.ts'
export { parseJson, stringifyJson } from './base/json-text.ts'
export type { ErasedTransaction } from './conversation/hooks.ts'
export { isSameOrEarlierRun } from './conversation/ids.ts'
export { type RunSignal, signalRun } from './conversation/signal-run.ts'
export {
  type CodeProtocol,
  defineProtocol,
  defineWorkflow,
  type EdgeSpec,
  type NodeSpec,
  type ProtocolSpec,
  type WorkflowSpec,
} from './define.ts'
export { type Definitions, defineExtension, type Extension } from './extension.ts'
export { compile } from './graph/compile.ts'
export { toMermaid } from './graph/mermaid.ts'
export { parseShape } from './graph/shape.ts'
export type {
  CreateOrchestrator,
  Orchestrator,
  OrchestratorContext,
  OrchestratorResult,
  OrchestratorStorage,
  SettledIntent,
} from './intents/custom/interface.ts'
export {
  afterLeadIn,
  isBare,
  isConditional,
  isInquiry,
  isNegated,
  isRequest,
  POLITE,
  withoutCourtesies,
} from './intents/mapper/mood.ts'
export { transactionsMeant } from './intents/mapper/naming.ts'
export { offersIn } from './intents/mapper/offers.ts'
export type { SentenceReaderLoader } from './intents/mapper/readers.ts'
export {
  ask,
  type Draft,
  draftFor,
  intent,
  type Offer,
  type OngoingTransaction,
  type OpenQuestion,
  type Reading,
  type SentenceReader,
  type Situation,
} from './intents/mapper/reading.ts'
export {
  numberOf,
  type Phrases,
  phrases,
  Sentence,
  type Span,
  trimPunctuation,
  wordsOf,
} from './intents/mapper/sentence.ts'
export type { Intent, IntentResult } from './intents/orchestrator.ts'
export { handleAlarm } from './platform/alarm.ts'
export { readBytes } from './platform/body.ts'
export type { Address, Env, Host } from './platform/env.ts'
export { outboundFetch } from './platform/fetch.ts'
export { derivedUuid, sha256 } from './platform/hash.ts'
export { type Destination, Outbox } from './platform/outbox.ts'
export { objectAt, type Remote, serve } from './platform/rpc.ts'
export { currentVersion, type Migration, openStorage, type StoredFormat, versionIn } from './platform/stored-format.ts'
export type { CallContext, Handler, HandlerLoader } from './protocols/handler.ts'
