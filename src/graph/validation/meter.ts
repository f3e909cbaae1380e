import type { Json } from '../../base/json.ts'
import { exceeded, formatCount, LIMITS } from '../../base/limits.ts'
import { sizeOf } from '../../base/size.ts'
import { Meter } from '../expression/values.ts'

/** Limits the work of applying a schema to one value. A larger value is allowed more, in proportion to its size. */
export class SchemaMeter extends Meter {
  readonly #value: Json
  readonly #remedy: string
  readonly #tally: Meter | undefined
  #limit: number = LIMITS.schemaWork

  /** The work is also added to `tally`, whose own limit does not apply. */
  constructor(value: Json, remedy: string, tally?: Meter) {
    super()
    this.#tally = tally
    this.#value = value
    this.#remedy = remedy
  }

  override charge(units: number): void {
    this.spent += units
    if (this.#tally) this.#tally.spent += Math.min(units, this.#limit)
    if (this.spent <= this.#limit) return
    // Few values need more than the fixed part of the limit, so the others are never measured.
    this.#limit = LIMITS.schemaWork + LIMITS.schemaWorkPerByte * sizeOf(this.#value)
    if (this.spent <= this.#limit) return
    const message = `the schema needs more than the work limit of ${formatCount(this.#limit)} operations. ${this.#remedy}`
    throw exceeded('schema_work', this.#limit, message)
  }
}
