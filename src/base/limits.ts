import { Failure } from './failure.ts'

const MIB = 1024 * 1024

export const LIMITS = {
  bodyBytes: 4 * MIB,
  outputBytes: 4 * MIB,
  runBytes: 16 * MIB,
  compensationBytes: 16 * MIB,
  heldInputBytes: 20 * MIB,
  errorBytes: MIB / 16,
  bundleBytes: 8 * MIB,
  valueBytes: MIB / 2,
  jsonDepth: 64,
  nodes: 2_000,
  links: 20_000,
  nesting: 16,
  loopDepth: 200,
  mapItems: 10_000,
  steps: 100_000,
  queuedRuns: 100,
  queuedSignals: 1_000,
  memoryLength: 100_000,
  expressionWork: 5_000_000,
  schemaWork: 10_000_000,
  schemaWorkPerByte: 20,
  expressionLength: 20_000,
  sourceTokens: 500_000,
  aliases: 10_000,
  callTimeoutMs: 600_000,
  userRuns: 50,
  userStreams: 20,
  userFileBytes: 200 * MIB,
  fileBytes: 20 * MIB,
  fileNameLength: 255,
  messageFiles: 20,
  requestFileBytes: 8 * MIB,
  uploadMs: 600_000,
  labels: 16,
  labelLength: 256,
  runDepth: 16,
  triggerChain: 5,
  batchIds: 10_000,
} as const

export const DEFAULTS = { visits: 100, concurrency: 16, callTimeoutMs: 60_000 } as const

export const formatCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',')
export const formatBytes = (bytes: number): string => `${bytes / MIB} MiB`

/** `limit` is a stable name for programs; the message is for people. */
export function exceeded(limit: string, max: number, message: string): Failure {
  return new Failure('limit_exceeded', message, { details: { limit, max } })
}
