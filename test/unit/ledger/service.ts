import { runError } from '../../../src/base/failure.ts'
import { PROTOCOLS } from './workflows.ts'

const REFUSALS = [400, 429, 500, 503]
const NOT_SENT = [521, 523, 525, 526, 530]
const GATEWAYS = [502, 504, 520, 522, 524]

/**
 * The outside world. It keeps a ledger of what it really did, and deduplicates by key only for idempotent protocols.
 *
 * Each sending is a `send`: `{ id, protocol, key, node, path, hasLeft, entry, heard }`. `entry` is the ledger's line
 * if it took effect. `heard` is what the caller learnt: `nothing`, `no` (refused or not sent), `success`, or `trouble`
 * for a success whose answer is unusable.
 */
export class Service {
  sends = []
  ledger = []
  failureRate = 0
  #random

  constructor(random) {
    this.#random = random
  }

  /** A call that the engine has committed. It has not left yet. */
  accept({ protocol, key, input, source }) {
    const isIdempotent = PROTOCOLS[protocol]?.idempotent === true
    const changesNothing = !PROTOCOLS[protocol] || PROTOCOLS[protocol].read_only
    const sent = changesNothing ? key : `${key} ${JSON.stringify(input)}`
    const send = { ...source, id: input.id, input, protocol, key: sent, isIdempotent, changesNothing, heard: 'nothing' }
    if (!changesNothing) this.sends.push(send)
    return send
  }

  /** The call leaves, and the service decides what to do and to answer. With no `result`, it never answers. */
  receive(send) {
    const random = this.#random
    send.hasLeft = true
    if (send.protocol === 'rondo.model') return this.#reply(send)
    const status = (
      code,
      retryable = [429, 503].includes(code) || (code >= 500 && (send.isIdempotent || send.changesNothing)),
    ) => ({
      error: runError('http_error', `answered ${code}`, { retryable, details: { status: code, body: null } }),
    })
    const lost = { error: runError('network_error', 'lost', { retryable: true }), progress: 'lost' }
    const threw = { error: runError('protocol_error', 'threw'), progress: 'threw' }
    const broken = { error: runError('invalid_output', 'does not fit'), progress: 'succeeded' }
    const [acts, willHear, result] = !random.chance(this.failureRate)
      ? [true, 'success', { output: { ok: true, score: 1 } }]
      : random.pick([
          () => [false, 'no', status(random.pick(REFUSALS))],
          () => [false, 'no', status(503)],
          () => [false, 'no', status(random.pick(NOT_SENT))],
          () => [random.chance(0.7), 'nothing', status(random.pick(GATEWAYS))],
          () => [random.chance(0.7), 'nothing', send.protocol === 'script' && this.mayThrow ? threw : lost],
          () => [random.chance(0.7), 'nothing', undefined],
          () => [true, 'trouble', broken],
          () => [true, 'trouble', { output: { ok: false } }],
        ])()
    if (acts && !send.changesNothing) this.#apply(send)
    Object.assign(send, { willHear, result })
  }

  #apply(send) {
    send.entry = send.isIdempotent && this.ledger.find(({ key }) => key === send.key)
    if (send.entry) return
    send.entry = send
    this.ledger.push(send)
  }

  /** A model that calls tools at random, with few different arguments so that it often repeats itself. */
  #reply(send) {
    const random = this.#random
    const { messages, tools = [] } = send.input
    const names = tools.map(({ name }) => name)
    const tool_calls = Array.from({ length: names.length > 0 ? random.pick([0, 1, 1, 2]) : 0 }, (_, index) => {
      const name = random.pick(names)
      const work = name === 'pay_elsewhere' ? 'pay' : name
      const input =
        name === 'handoff' ? { to: 'bob' } : { id: `${messages[0].parts[0].text}/${work}${random.below(2)}` }
      return { type: 'tool_call', id: `call${index}`, name, input }
    })
    // A Retry-After over a minute makes the call give up at once, and leave the retrying to its node.
    send.result = random.chance(this.failureRate)
      ? { error: runError('model_error', 'overloaded', { retryable: true }), retryAfterMs: 61_000 }
      : {
          output: {
            parts: [{ type: 'text', text: random.pick(['ann', 'bob']) }, ...tool_calls],
            finish: 'stop',
            model: 'test',
          },
        }
  }
}
