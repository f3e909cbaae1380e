import { Failure } from '../../base/failure.ts'
import { canonical, isObject, type Json, type JsonObject, toText } from '../../base/json.ts'
import { parseJson, stringifyJson } from '../../base/json-text.ts'
import { checkSize } from '../../base/size.ts'
import type { LinkedRequest } from '../../conversation/answer-links.ts'

// The form that a request's schema calls for, and the answer that a submitted form stands for.

type Choice = { label: string; value: Json }

/** One input. A `choice` is sent as its index. `json` takes any value, typed as JSON. */
export type Field = { name: string; label: string; isRequired: boolean; initial?: string } & (
  | { kind: 'choice'; choices: Choice[] }
  | { kind: 'text' | 'number' | 'json' }
)

/** `buttons` is the one field that is shown as buttons. `toAnswer` is given the fields' values by name. */
export type Form = { fields: Field[]; buttons?: Field & { kind: 'choice' }; toAnswer(values: JsonObject): Json }

export const asJsonText = (value: Json): string => stringifyJson(value, null, 2)

const yesOrNo = (yes: string, no: string) => [
  { label: yes, value: true },
  { label: no, value: false },
]

function fieldFor(name: string, label: string, schema: Json | undefined, isRequired: boolean): Field {
  const { type, enum: values, title } = isObject(schema) ? schema : ({} as JsonObject)
  const common = { name, label: typeof title === 'string' ? title : label, isRequired }
  if (Array.isArray(values))
    return { ...common, kind: 'choice', choices: values.map((value) => ({ label: toText(value), value })) }
  if (type === 'boolean') return { ...common, kind: 'choice', choices: yesOrNo('Yes', 'No') }
  if (type === 'number' || type === 'integer') return { ...common, kind: 'number' }
  return { ...common, kind: type === 'string' || schema === undefined ? 'text' : 'json' }
}

function approvalForm(original: Json, isEditable: boolean): Form {
  const input: Field = {
    name: 'input',
    label: 'Arguments',
    kind: 'json',
    isRequired: true,
    initial: asJsonText(original),
  }
  return {
    fields: [...(isEditable ? [input] : []), { name: 'reason', label: 'Reason', kind: 'text', isRequired: false }],
    buttons: {
      name: 'approved',
      label: 'Decision',
      kind: 'choice',
      isRequired: true,
      choices: yesOrNo('Approve', 'Decline'),
    },
    toAnswer: ({ input = original, ...review }) =>
      canonical(input) === canonical(original) ? review : { ...review, input },
  }
}

export function formFor({ tool, editable, schema, isEscalation }: LinkedRequest): Form {
  if (tool) return approvalForm(tool.input, editable === true)
  const { properties, required } = isObject(schema) ? schema : ({} as JsonObject)
  if (!isObject(properties)) {
    const field = fieldFor('answer', 'Your answer', schema, true)
    return {
      ...(field.kind === 'choice' ? { fields: [], buttons: field } : { fields: [field] }),
      toAnswer: ({ answer = null }) => answer,
    }
  }
  const isRequired = (name: string) => Array.isArray(required) && required.includes(name)
  const fields = Object.entries(properties).map(([name, inner]) => fieldFor(name, name, inner, isRequired(name)))
  const [action] = fields
  if (!isEscalation || action?.kind !== 'choice') return { fields, toAnswer: (values) => values }
  // `use` would let a link's holder put any value into the run.
  return {
    fields: [],
    buttons: { ...action, choices: action.choices.filter(({ value }) => value !== 'use') },
    toAnswer: (values) => values,
  }
}

/** A field's name in the page. The author's names are not used, since any text can be one. */
export const inputName = (form: Form, field: Field): string =>
  field === form.buttons ? 'button' : `field${form.fields.indexOf(field)}`

function parseField(field: Field, text: string): Json {
  const refuse = (problem: string) => new Failure('invalid_answer', `${field.label} ${problem}`)
  // Browsers send every line break as CRLF.
  if (field.kind === 'text') return text.replaceAll('\r\n', '\n')
  if (field.kind === 'choice') {
    const choice = field.choices[Number(text)]
    if (!choice) throw refuse('is not one of the choices')
    return choice.value
  }
  try {
    const value: Json = field.kind === 'number' && !/^-?[1-9]\d*$/.test(text) ? Number(text) : parseJson(text)
    checkSize([[value]], field.label)
    return value
  } catch {
    throw refuse(field.kind === 'number' ? 'is not a number' : 'is not valid JSON')
  }
}

/** Throws a `Failure` that says which field is wrong. A field that is left blank is left out. */
export function answerIn(form: Form, sent: URLSearchParams): Json {
  const values = [...form.fields, ...(form.buttons ? [form.buttons] : [])].flatMap((field) => {
    const text = sent.get(inputName(form, field)) ?? ''
    if (text.trim()) return [[field.name, parseField(field, text)] as const]
    if (field.isRequired) throw new Failure('invalid_answer', `${field.label} is missing`)
    return []
  })
  return form.toAnswer(Object.fromEntries(values))
}
