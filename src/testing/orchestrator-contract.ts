import assert from 'node:assert/strict'
import * as z from 'zod'
import { stringifyJson } from '../base/json-text.ts'

export type SampleIntent = { domain: string; operation: string; parameters?: object }

export interface ContractSubject {
  /** The address of a running Rondo whose `ORCHESTRATOR_TYPE` names the orchestrator. Asked for in each test. */
  url(): string
  apiKey?: string
  /** An intent that begins a transaction, and succeeds. */
  first: SampleIntent
  /** An intent that succeeds after `first`, given the `results` of `first`. */
  next?(results: unknown): SampleIntent
  /** Stops the server and starts it again on the same state. */
  restart?(): Promise<unknown>
}

/** The `it` or `test` of any runner. */
export type DefineTest = (title: string, body: () => Promise<void>) => unknown

const answerSchema = z.object({
  status: z.enum(['completed', 'pending', 'failed']),
  results: z.json(),
  transaction_id: z.string().min(1),
  conversation_id: z.string().min(1),
  state: z.string().min(1),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
})
const problemSchema = z.object({ code: z.string() })

// The codes that Rondo answers with when an orchestrator throws, hangs or returns something invalid.
const FAULTS = ['orchestrator_error', 'orchestrator_timeout', 'invalid_result']

function clientOf({ url, apiKey }: ContractSubject) {
  async function post(body: object, key?: string): Promise<{ status: number; body: unknown }> {
    const headers = { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...(key && { 'idempotency-key': key }) }
    const response = await fetch(`${url()}/v1/intents`, { method: 'POST', headers, body: stringifyJson(body) })
    return { status: response.status, body: await response.json() }
  }

  async function succeed(intent: SampleIntent, context: object = {}, key?: string) {
    const { status, body } = await post({ ...intent, context }, key)
    assert.equal(status, 200, stringifyJson(body))
    const answer = answerSchema.parse(body)
    assert.notEqual(answer.status, 'failed', stringifyJson(body))
    return answer
  }

  /** The error code for an intent, if there is one. Asserts that the orchestrator chose it, and did not just break. */
  async function codeFor(intent: SampleIntent): Promise<string | undefined> {
    const { status, body } = await post(intent)
    assert.ok(status < 500, stringifyJson(body))
    const code = status === 200 ? answerSchema.parse(body).error?.code : problemSchema.parse(body).code
    assert.ok(!FAULTS.includes(code ?? ''), stringifyJson(body))
    return code
  }

  return { post, succeed, codeFor }
}

/** Defines the tests that every orchestrator should pass. They use only the HTTP API, and really send the intents. */
export function orchestratorContract(it: DefineTest, subject: ContractSubject): void {
  const { first, next, restart } = subject
  const { post, succeed, codeFor } = clientOf(subject)

  it('gives unrelated callers their own conversation and transaction', async () => {
    const [one, other] = await Promise.all([succeed(first), succeed(first)])
    assert.notEqual(one.conversation_id, other.conversation_id)
    assert.notEqual(one.transaction_id, other.transaction_id)
  })

  it('keeps the ids that the caller chose', async () => {
    const context = { conversation_id: crypto.randomUUID(), transaction_id: crypto.randomUUID() }
    const { conversation_id, transaction_id } = await succeed(first, context)
    assert.deepEqual({ conversation_id, transaction_id }, context)
  })

  it('gives one answer for one Idempotency-Key, and refuses the key with another body', async () => {
    const key = crypto.randomUUID()
    const [answer, twin] = await Promise.all([succeed(first, {}, key), succeed(first, {}, key)])
    assert.deepEqual([twin, await succeed(first, {}, key)], [answer, answer])
    const { body } = await post({ ...first, context: { user_id: 'another' } }, key)
    assert.equal(problemSchema.parse(body).code, 'idempotency_key_reused')
  })

  it('refuses an operation that it does not know', async () => {
    assert.ok(await codeFor({ ...first, operation: 'no_such_operation' }), 'it reported success')
  })

  it('does not crash on missing or mistyped parameters', async () => {
    const names = Object.keys(first.parameters ?? {})
    const filled = [null, [{}]].map((value) => Object.fromEntries(names.map((name) => [name, value])))
    await Promise.all([{}, ...filled].map((parameters) => codeFor({ ...first, parameters })))
  })

  if (!next) return

  const continues = (id: 'transaction_id' | 'conversation_id', between?: () => Promise<unknown>) => async () => {
    const begun = await succeed(first, { conversation_id: crypto.randomUUID() })
    await between?.()
    const later = await succeed(next(begun.results), { [id]: begun[id] })
    assert.deepEqual([later.conversation_id, later.transaction_id], [begun.conversation_id, begun.transaction_id])
  }
  it('continues a transaction by transaction_id alone', continues('transaction_id'))
  it('continues a transaction by conversation_id alone', continues('conversation_id'))
  if (restart) it('continues a transaction after a restart', continues('transaction_id', restart))
}
