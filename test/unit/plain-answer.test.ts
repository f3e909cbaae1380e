import { expect, it } from 'vitest'
import { answerIn } from '../../src/agent/plain-answer.ts'

const boolean = { type: 'boolean' }

it.each([
  'yes',
  'Yes, please!',
  'OK',
  'go ahead',
  'I approve',
  'LGTM',
  'Looks good.',
  'do it',
  'true',
  'yes thanks',
  'ok, do it, thanks',
])('"%s" is a yes', (text) => expect(answerIn(text, boolean)).toEqual({ value: true }))

it.each(['no', 'No, thank you.', 'reject it', 'do not approve', 'No, don’t do it', 'dont', 'false'])(
  '"%s" is a no',
  (text) => expect(answerIn(text, boolean)).toEqual({ value: false }),
)

it.each([
  'yes, but change the date',
  'yes?',
  'do you approve',
  "don't you approve",
  "don't reject it",
  'no, go ahead',
  'yes no',
  'not ok',
  'no problem',
  'thanks',
  'ok thanks',
  'Okay, thank you!',
  'thanks, ok',
  'yesterday',
  '1',
])('"%s" is neither', (text) => expect(answerIn(text, boolean)).toBeUndefined())

const approved = { required: ['approved'], properties: { approved: boolean } }
const noted = { type: 'object', required: ['note'], properties: { note: { type: 'string' } } }

it.each([
  ['Blue.', { enum: ['red', 'blue'] }, { value: 'blue' }],
  ['red or blue', { enum: ['red', 'blue'] }, undefined],
  ['42', { type: 'integer' }, { value: 42 }],
  ['about 42', { type: 'integer' }, undefined],
  ['what was that', { minimum: 1 }, undefined],
  ['42', { type: 'string' }, { value: '42' }],
  ['anything', undefined, { value: 'anything' }],
  ['yes', { type: 'object', ...approved }, { value: { approved: true } }],
  ['yes', approved, { value: { approved: true } }],
  ['what was that', approved, undefined],
  ['hello', noted, undefined],
  ['{"note":"hello"}', noted, { value: { note: 'hello' } }],
])('reads "%s" against %j', (text, schema, expected) => expect(answerIn(text, schema)).toEqual(expected))
