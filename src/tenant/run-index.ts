import { parseRunId } from '../conversation/ids.ts'
import type { RunListing } from '../conversation/listing.ts'
import { STATUSES, type Status } from '../engine/records.ts'
import { allOf, anyOf, END, fromIndex, type Positions } from './positions.ts'
import { parseMomentMs, type RunFilter, splitLabel } from './run-filter.ts'

export type RunSearch = RunFilter & {
  /** The statuses that count if there is no `status`. */
  statuses?: readonly Status[]
  /** A token's user, who finds only the runs in their own conversations, and none by a label. */
  owner?: string
}

const TIME_DIGITS = 9
const FACTS = ['user_id', 'error_code', 'parent_id'] as const

const timePart = (ms: number) =>
  Math.min(Math.max(ms, 0), 36 ** TIME_DIGITS - 1)
    .toString(36)
    .padStart(TIME_DIGITS, '0')

/** Sorts by time, then by order within a conversation. The start of a run's id is random. */
export const positionOf = ({ created_at, id }: RunListing, number: number): string =>
  `${timePart(Date.parse(created_at))}${number.toString(36).padStart(6, '0')}${id.slice(4, 20)}`

// The value comes first, so that `q` finds it under any name. A label holds no line break.
const labelTerm = (name: string, value: string) => `label/${value}\n${name}`
const factTerms = (facts: { [Name in (typeof FACTS)[number]]?: string | null }) =>
  FACTS.flatMap((name) => (facts[name] == null ? [] : `${name}/${facts[name]}`))

const termsOf = (listing: RunListing | undefined) =>
  new Set(
    listing && [...factTerms(listing), ...Object.entries(listing.labels ?? {}).map((label) => labelTerm(...label))],
  )

function conversationNamedBy(text: string): string | undefined {
  try {
    return parseRunId(text).conversation
  } catch {
    return undefined
  }
}

/**
 * Finds the positions of the runs that pass a filter. Each index row is billed for each run, at a thousand times the price
 * of a row read. So one index serves both status and workflow, and `run_terms` has a row only for what a run has: a user,
 * an error, a parent, and each label.
 */
export class RunIndex {
  readonly #sql: SqlStorage

  constructor(sql: SqlStorage) {
    this.#sql = sql
    sql.exec(`
      CREATE INDEX IF NOT EXISTS runs_by_conversation ON runs (conversation_id);
      CREATE TABLE IF NOT EXISTS run_terms (term TEXT, position TEXT, PRIMARY KEY (term, position)) WITHOUT ROWID`)
    // Indexing a long list takes time, so that is left to the first request that needs the index.
    if (sql.exec('SELECT 1 FROM runs LIMIT 1').toArray().length === 0) this.#ensureGroupIndex()
  }

  /** Call this with each change to a row of `runs`. Undefined stands for no row. */
  update(position: string, before: RunListing | undefined, after: RunListing | undefined): void {
    const [had, has] = [termsOf(before), termsOf(after)]
    for (const term of had.difference(has))
      this.#sql.exec('DELETE FROM run_terms WHERE term = ? AND position = ?', term, position)
    for (const term of has.difference(had))
      this.#sql.exec('INSERT OR IGNORE INTO run_terms VALUES (?, ?)', term, position)
  }

  /** The matches below `cursor`, newest first. For an `owner`, their runs in shared conversations are among them. */
  *find(search: RunSearch, cursor = END): Generator<string> {
    const { conversation_id, label = [], q, owner, created_after = '', created_before = '' } = search
    const floor = timePart(parseMomentMs(created_after) ?? 0)
    const before = parseMomentMs(created_before)
    const terms = [...factTerms(search), ...factTerms({ user_id: owner })]
    terms.push(...label.map((text) => labelTerm(...splitLabel(text))))
    const sets = [...new Set(terms)].map((term) => this.#withTerm(term, floor))
    if (conversation_id !== undefined) sets.push(this.#inConversation(conversation_id, floor))
    if (q !== undefined) sets.push(this.#knownAs(q, floor, owner === undefined))
    if ((search.status ?? search.statuses ?? search.workflow) !== undefined) sets.push(this.#inGroups(search, floor))

    const matches = sets.length > 0 ? allOf(sets) : this.#read('runs WHERE', [], floor)
    const start = before === undefined || cursor < timePart(before) ? cursor : timePart(before)
    for (let position = matches(start); position !== undefined; position = matches(position)) yield position
  }

  #read(source: string, values: string[], floor: string): Positions {
    const query = `SELECT position FROM ${source} position < ? AND position >= ? ORDER BY position DESC LIMIT ?`
    return fromIndex((bound, limit) =>
      this.#sql
        .exec<{ position: string }>(query, ...values, bound, floor, limit)
        .toArray()
        .map(({ position }) => position),
    )
  }

  #withTerm(term: string, floor: string) {
    return this.#read('run_terms WHERE term = ? AND', [term], floor)
  }

  #inConversation(id: string, floor: string) {
    return this.#read('runs INDEXED BY runs_by_conversation WHERE conversation_id = ? AND', [id], floor)
  }

  /** The runs that have this text as their id, their conversation's, their user's, or a label's value. */
  #knownAs(text: string, floor: string, withLabels: boolean): Positions {
    const query = 'SELECT term AS next FROM run_terms WHERE term < ? AND term > ? ORDER BY term LIMIT 1'
    const labels = withLabels ? this.#distinct(query, labelTerm(END, text), labelTerm('', text)) : []
    const sets = [...factTerms({ user_id: text }), ...labels].map((term) => this.#withTerm(term, floor))
    // A run's id names its conversation, whose part of the index is searched. That spares every run a row.
    const conversation = conversationNamedBy(text)
    const ofRun = `runs INDEXED BY runs_by_conversation
      WHERE conversation_id = ? AND substr(position, -16) = ? AND listing ->> 'id' = ? AND`
    if (conversation !== undefined) sets.push(this.#read(ofRun, [conversation, text.slice(4, 20), text], floor))
    return anyOf([...sets, this.#inConversation(text, floor)])
  }

  /** Merges each pair of a status and a workflow that the search allows. */
  #inGroups({ status, statuses = STATUSES, workflow, error_code }: RunSearch, floor: string): Positions {
    this.#ensureGroupIndex()
    const query = 'SELECT workflow AS next FROM runs WHERE status = ? AND workflow > ? ORDER BY workflow LIMIT 1'
    const source = 'runs INDEXED BY runs_by_group WHERE status = ? AND workflow = ? AND'
    // No completed run has an error, which the indexes could show only by being read to their ends.
    const possible = (status ? [status] : statuses).filter((each) => each !== 'completed' || error_code === undefined)
    return anyOf(
      possible.flatMap((each) =>
        (workflow === undefined ? [...this.#distinct(query, each, '')] : [workflow]).map((name) =>
          this.#read(source, [each, name], floor),
        ),
      ),
    )
  }

  /** A column's values after `start`, at one row read for each. `query` gives the `next` after its second parameter. */
  *#distinct(query: string, parameter: string, start: string): Generator<string> {
    const after = (value: string) => this.#sql.exec<{ next: string }>(query, parameter, value).toArray()[0]?.next
    for (let value = after(start); value !== undefined; value = after(value)) yield value
  }

  #ensureGroupIndex() {
    this.#sql.exec(`
      CREATE INDEX IF NOT EXISTS runs_by_group ON runs (status, workflow);
      DROP INDEX IF EXISTS runs_by_status`)
  }
}
