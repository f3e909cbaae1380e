import { parseJson, stringifyJson } from '../base/json-text.ts'
import { parseRunId } from '../conversation/ids.ts'
import type { Page } from '../conversation/listing.ts'
import type { RequestListing, RequestListWriter, RequestUpdate } from '../conversation/request-updates.ts'

/** `addressee` keeps those that a token may answer, and leaves out their links and labels. */
export type RequestFilter = {
  addressee?: { user: string; groups: string[] }
  group?: string
  workflow?: string
  user_id?: string
  q?: string
  cursor?: string
  limit: number
}
type RequestGroup = { name: string; total: number }
export type RequestPage = Page<RequestListing> & { total: number; groups: RequestGroup[] }

type Row = { position: string; listing: string; path: string }

// As `conversation/actions.ts` has it: a member of a group never answers for a run of their own, or one that it caused.
const IS_ADDRESSED = `CASE WHEN user_id IS ? THEN for_user
  WHEN ? IN (SELECT value FROM json_each(caused_by)) THEN FALSE
  ELSE EXISTS (SELECT 1 FROM json_each(groups) WHERE value IN (SELECT value FROM json_each(?))) END`

const IS_IN_GROUP = 'EXISTS (SELECT 1 FROM json_each(groups) WHERE value = ?)'
const IS_MENTIONED = "? IN (run_id, conversation_id, user_id) OR instr(lower(listing ->> 'prompt'), lower(?))"
const IS_LABELLED = "? IN (SELECT value FROM json_each(listing, '$.labels'))"
const MAX_GROUPS = 200

function conditionOf({ addressee, group, workflow, user_id, q }: RequestFilter) {
  const parts: [sql: string, ...values: string[]][] = [['TRUE']]
  if (addressee) parts.push([IS_ADDRESSED, addressee.user, addressee.user, stringifyJson(addressee.groups)])
  if (group !== undefined) parts.push([IS_IN_GROUP, group])
  if (workflow !== undefined) parts.push(['workflow = ?', workflow])
  if (user_id !== undefined) parts.push(['user_id = ?', user_id])
  // A token is not shown labels, so it may not search them either.
  if (q !== undefined) parts.push(addressee ? [IS_MENTIONED, q, q] : [`${IS_MENTIONED} OR ${IS_LABELLED}`, q, q, q])
  return { where: parts.map(([sql]) => `(${sql})`).join(' AND '), values: parts.flatMap(([, ...values]) => values) }
}

/**
 * A tenant's open requests to people, oldest first. Lives in the tenant's object; conversations keep it up to date. A
 * filter reads all of them, as its `total` must.
 */
export class RequestList implements RequestListWriter {
  readonly #sql: SqlStorage
  readonly #publicUrl: string | undefined

  constructor({ sql }: DurableObjectStorage, publicUrl: string | undefined) {
    this.#sql = sql
    this.#publicUrl = publicUrl
    sql.exec(`
      CREATE TABLE IF NOT EXISTS requests (
        position TEXT PRIMARY KEY, conversation_id TEXT, run_id TEXT, number INTEGER,
        workflow TEXT, user_id TEXT, for_user INTEGER, groups TEXT, caused_by TEXT, path TEXT, listing TEXT
      ) WITHOUT ROWID;
      CREATE INDEX IF NOT EXISTS requests_by_run ON requests (conversation_id, run_id, number)`)
  }

  keepOnly(run: string, numbers: number[]): number[] {
    const ofRun = 'FROM requests WHERE conversation_id = ? AND run_id = ?'
    const key = [parseRunId(run).conversation, run]
    this.#sql.exec(`DELETE ${ofRun} AND number NOT IN (SELECT value FROM json_each(?))`, ...key, stringifyJson(numbers))
    const listed = new Set(
      this.#sql
        .exec<{ number: number }>(`SELECT number ${ofRun}`, ...key)
        .toArray()
        .map(({ number }) => number),
    )
    return numbers.filter((number) => !listed.has(number))
  }

  add(updates: RequestUpdate[]): void {
    for (const { listing, number, answerPath, causedBy } of updates) {
      const { conversation_id, run_id, workflow, user_id, by, opened_at } = listing
      const position = `${Date.parse(opened_at).toString(36).padStart(9, '0')}${run_id.slice(4, 20)}${number.toString(36).padStart(6, '0')}`
      const groups = stringifyJson(Array.isArray(by) ? by : [])
      const row = [
        position,
        conversation_id,
        run_id,
        number,
        workflow,
        user_id,
        Number(by === 'user'),
        groups,
        stringifyJson(causedBy),
        answerPath,
        stringifyJson(listing),
      ]
      this.#sql.exec('INSERT OR REPLACE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', ...row)
    }
  }

  forgetConversation(id: string): void {
    this.#sql.exec('DELETE FROM requests WHERE conversation_id = ?', id)
  }

  list(filter: RequestFilter): RequestPage {
    const { addressee, cursor = '', limit } = filter
    const { where, values } = conditionOf(filter)
    const matching = `FROM requests WHERE ${where}`
    const page = `SELECT position, listing, path ${matching} AND position > ? ORDER BY position LIMIT ?`
    const rows = this.#sql.exec<Row>(page, ...values, cursor, limit + 1).toArray()
    return {
      items: rows.slice(0, limit).map(({ listing, path }) => ({
        ...parseJson<RequestListing>(listing),
        ...(addressee && { labels: undefined }),
        ...(this.#publicUrl && !addressee && { answer_url: this.#publicUrl + path }),
      })),
      total: this.#sql.exec<{ total: number }>(`SELECT count(*) AS total ${matching}`, ...values).one().total,
      groups: this.#groups(filter),
      next_cursor: rows.length > limit ? (rows[limit - 1]?.position ?? null) : null,
    }
  }

  #groups(filter: RequestFilter): RequestGroup[] {
    const { where, values } = conditionOf({ ...filter, group: undefined })
    const counts = `SELECT value AS name, count(DISTINCT position) AS total
      FROM (SELECT position, groups FROM requests WHERE ${where}), json_each(groups) GROUP BY name ORDER BY name LIMIT ?`
    return this.#sql.exec<RequestGroup>(counts, ...values, MAX_GROUPS).toArray()
  }
}
