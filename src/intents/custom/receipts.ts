import { Failure } from '../../base/failure.ts'
import type { IdempotencyKey } from '../../conversation/idempotency.ts'
import type { Answer } from './result.ts'
import type { Values } from './storage.ts'

/** `parts` is set once the answer is stored. Without it by `deadline`, the first request is taken to have died. */
type Receipt = { fingerprint: string; transaction: string; deadline: number; parts?: number }

// Within the limit of a stored value even at three bytes a character.
const PART_LENGTH = 150_000
const FIRST_POLL_MS = 25
const MAX_POLL_MS = 2_000

/** What became of one `Idempotency-Key` in a conversation. */
export class Receipts {
  readonly #values: Values
  readonly #fingerprint: string
  readonly #key: string

  constructor(values: Values, { key, fingerprint }: IdempotencyKey) {
    this.#values = values
    this.#fingerprint = fingerprint
    this.#key = `custom/key/${key}`
  }

  /** Throws if the key was used with another body. */
  async read(): Promise<Receipt | null> {
    const receipt = (await this.#values.getValue(this.#key)) as Receipt | null
    if (!receipt || receipt.fingerprint === this.#fingerprint) return receipt
    throw new Failure(
      'idempotency_key_reused',
      'this Idempotency-Key was already used with another request. Use a new key',
    )
  }

  /** Of all the requests with this key, one gets a function with which to store its answer. */
  async claim(transaction: string, deadline: number): Promise<((answer: Answer) => Promise<void>) | undefined> {
    const receipt: Receipt = { fingerprint: this.#fingerprint, transaction, deadline }
    if (!(await this.#values.putValue(this.#key, receipt, null))) return undefined
    return async (answer) => {
      const text = JSON.stringify(answer)
      const parts = Math.ceil(text.length / PART_LENGTH)
      // A conversation that was deleted meanwhile must not get the answer back.
      if (!(await this.#values.getValue(this.#key))) return
      for (let part = 0; part < parts; part++)
        await this.#values.putValue(`${this.#key}/${part}`, text.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH))
      await this.#values.putValue(this.#key, { ...receipt, parts }, receipt)
    }
  }

  /** Waits for the first request's answer. Undefined if that request was cut off. */
  async answer(): Promise<Answer | undefined> {
    for (let delayMs = FIRST_POLL_MS; ; delayMs = Math.min(delayMs * 2, MAX_POLL_MS)) {
      const receipt = await this.read()
      if (receipt?.parts !== undefined) return this.#join(receipt.parts)
      if (!receipt || Date.now() >= receipt.deadline) return undefined
      await scheduler.wait(delayMs)
    }
  }

  async #join(parts: number): Promise<Answer | undefined> {
    const texts = await Promise.all(
      Array.from({ length: parts }, (_, part) => this.#values.getValue(`${this.#key}/${part}`)),
    )
    return texts.includes(null) ? undefined : JSON.parse(texts.join(''))
  }
}
