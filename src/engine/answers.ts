import { Failure } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import { isObject, type Json } from '../base/json.ts'
import { compileSchema, enforce } from '../graph/schema.ts'
import type { Machine } from './machine.ts'
import type { Question } from './records.ts'
import { deadlineOf, requestNumber } from './tasks/waits.ts'

// Which answers a request to a person takes.

/** The long form of the answer to a tool's approval. `input` replaces the call's arguments. */
export type Review = { approved: boolean; reason?: string; input?: Json }

const REVIEW = compileSchema({
  type: 'object',
  required: ['approved'],
  properties: { approved: { type: 'boolean' }, reason: { type: 'string', maxLength: 2_000 }, input: {} },
  additionalProperties: false,
})

export function findQuestion(m: Machine, id: string): Question | undefined {
  const wait = m.requests.get(requestNumber(id))
  return wait?.kind === 'question' ? wait : undefined
}

export function isEscalation(m: Machine, { parent }: Question): boolean {
  const asker = m.task(parent)
  return asker?.kind === 'visit' && asker.phase === 'escalated'
}

/** The question, if it can still be answered at the time `at`. Otherwise throws a `Failure` that says why not. */
export function openQuestion(m: Machine, id: string, at: number): Question {
  const question = findQuestion(m, id)
  if (question && (deadlineOf(m, question) ?? Number.POSITIVE_INFINITY) > at) return question
  if (!(requestNumber(id) <= m.header.requests))
    throw new Failure('request_not_found', `this run has no request ${quote(id)}. Its \`waiting\` lists the open ones`)
  throw new Failure(
    'request_closed',
    `${id} is not open for an answer: it was answered, has lapsed, or is not for a person`,
  )
}

function checkReview({ inputSchema }: Question, review: Review) {
  enforce(REVIEW, review, ['value'], 'invalid_answer', 'an approval takes true, false or { approved, reason, input }')
  if (review.input === undefined) return
  const schema = inputSchema === undefined ? undefined : compileSchema(inputSchema)
  if (schema)
    return enforce(
      schema,
      schema.withDefaults(review.input),
      ['value', 'input'],
      'invalid_answer',
      "the input does not fit the tool's schema",
    )
  const message = "this call's input cannot be changed, since its approval is not `editable`"
  throw new Failure('invalid_answer', message, { details: { errors: [{ path: 'value.input', message }] } })
}

/** Throws a `Failure` if the value is no answer to the question. */
export function checkAnswer(question: Question, value: Json): void {
  if (question.tool && isObject(value)) checkReview(question, value as Review)
  else if (question.schema !== undefined)
    enforce(
      compileSchema(question.schema),
      value,
      ['value'],
      'invalid_answer',
      "the answer does not fit the request's schema",
    )
}
