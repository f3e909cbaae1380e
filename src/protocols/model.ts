import { Failure } from '../base/failure.ts'
import { type Json, toText } from '../base/json.ts'
import { CUT_OFF, type ModelReply, type ModelRequest } from '../engine/dialogue.ts'
import { textOf, userMessage } from '../engine/parts.ts'
import type { Implementation } from '../graph/manifest.ts'
import type { Schema } from '../graph/schema.ts'
import { askForJson, readJsonAnswer } from '../graph/structured.ts'
import { evaluate, type Scope } from '../graph/template.ts'
import { ModelFailure } from '../models/errors.ts'
import { type Generation, generate } from '../models/generate.ts'
import { CallFailure, retryAfterMs } from './call-failure.ts'

export async function askModel(request: ModelRequest, generation: Generation): Promise<ModelReply> {
  try {
    return await generate(request, generation)
  } catch (thrown) {
    if (!(thrown instanceof ModelFailure)) throw thrown
    throw new CallFailure(thrown.error.code, thrown.message, thrown.error, {
      retryAfterMs: retryAfterMs(thrown.retryAfter),
    })
  }
}

/** Gives `{ text }`, or with an output schema, JSON that fits it. */
export async function viaModel(
  model: Extract<Implementation, { type: 'model' }>,
  schema: Schema | undefined,
  scope: Scope,
  generation: Generation,
): Promise<Json> {
  const system = [model.system && toText(evaluate(model.system, scope)), schema && askForJson(schema.source)]
    .filter(Boolean)
    .join('\n\n')
  const messages = [userMessage(toText(evaluate(model.prompt, scope)))]
  const reply = await askModel({ system, messages, schema: schema?.source, options: model.options }, generation)
  const [text, finish] = [textOf(reply), reply.finish]
  if (!schema) return { text, ...(CUT_OFF.has(finish) && { incomplete: true }) }
  const read = readJsonAnswer(text, schema)
  if ('value' in read) return read.value
  const hint = finish === 'length' ? '. It was cut off: raise max_tokens' : ''
  throw new Failure('invalid_output', `the answer of ${generation.model} cannot be used: ${read.problem}${hint}`, {
    retryable: true,
    details: { text: text.slice(0, 2_000) },
  })
}
