import { type Json, own } from '../base/json.ts'
import type { OpenRequest } from '../engine/messages.ts'
import { openRequests } from '../engine/tasks/waits.ts'
import type { Run, Runs } from './runs.ts'

export type AnswerScripts = Record<
  string,
  Json | ((request: OpenRequest) => Json | undefined | Promise<Json | undefined>)
>

/** Answers requests to people from the test's scripts, which are asked about each request once. */
export class Answers {
  readonly #runs: Runs
  readonly #scripts: AnswerScripts | undefined
  readonly #asked = new Set<string>()
  /** The runs that may have opened a request since they were last looked at. */
  readonly #changed = new Set<Run>()

  constructor(runs: Runs, scripts: AnswerScripts | undefined) {
    this.#runs = runs
    this.#scripts = scripts
  }

  onCommit(run: Run): void {
    this.#changed.add(run)
  }

  /** Answers one request. Returns false if the scripts have no answer left to give. */
  async step(): Promise<boolean> {
    for (const run of this.#changed) {
      for (const request of openRequests(run.machine)) {
        const value = await this.#answerTo(run, request)
        if (value === undefined) continue
        this.#runs.drive(run, { type: 'answer', request: request.id, value })
        return true
      }
      this.#changed.delete(run)
    }
    return false
  }

  #answerTo(run: Run, request: OpenRequest) {
    const key = `${run.id}/${request.id}`
    if (request.kind !== 'human' || this.#asked.has(key)) return undefined
    this.#asked.add(key)
    // An answer under a map's name also serves each of its items.
    const names = [request.path, request.node, request.node.replace(/(\[\d+\])+$/, '')]
    const script = names.map((name) => own(this.#scripts, name)).find((found) => found !== undefined)
    return typeof script === 'function' ? script(request) : script
  }
}
