import { numberFrom } from '../../base/integers.ts'
import { isObject, type Json, type JsonObject } from '../../base/json.ts'
import type { Schema } from '../../graph/schema.ts'
import { numberOf, phrases, Sentence, trimPunctuation, wordsOf } from './sentence.ts'

export type Field = { name: string; schema: JsonObject }

const TOPIC = phrases('about, on, regarding')

export function fieldsOf(input: Schema | undefined): Field[] {
  const properties = isObject(input?.source) ? input.source.properties : undefined
  return Object.entries(isObject(properties) ? properties : {}).map(([name, schema]) => ({
    name,
    schema: isObject(schema) ? schema : {},
  }))
}

/** The required names that are absent. Of alternatives, the first one's. */
export function missingFrom(input: Schema | undefined, parameters: JsonObject): string[] {
  if (!isObject(input?.source)) return []
  const filled = input.withDefaults(parameters) as JsonObject
  const absent = (part: Json) =>
    (isObject(part) && Array.isArray(part.required) ? part.required : [])
      .map(String)
      .filter((name) => !Object.hasOwn(filled, name))
  const choices = input.source.anyOf ?? input.source.oneOf
  const lacking = Array.isArray(choices) ? choices.map(absent) : []
  return [...absent(input.source), ...(lacking.some(({ length }) => length === 0) ? [] : (lacking[0] ?? []))]
}

const isUrl = (piece: string) => /^https?:\/\/./i.test(piece)
const isNumeric = ({ schema }: Field) => schema.type === 'integer' || schema.type === 'number'
const isText = ({ schema }: Field) => [schema.type ?? 'string'].flat().includes('string') && !schema.enum
const takesUrl = ({ name, schema }: Field) =>
  wordsOf(`${name} ${schema.format ?? ''} ${schema.type === 'array' ? (schema.description ?? '') : ''}`).some((word) =>
    ['url', 'urls', 'uri', 'link', 'links'].includes(word),
  )

/** A text as the field's type, if it can be read so. */
export function convert(text: string, field: Field): Json | undefined {
  const { schema } = field
  const word = trimPunctuation(text).toLowerCase()
  if (word === '') return undefined
  if (Array.isArray(schema.enum)) return schema.enum.find((option) => String(option).toLowerCase() === word)
  if (isNumeric(field)) return numberOf(word) ?? (Number.isFinite(Number(text)) ? numberFrom(text) : undefined)
  if (schema.type === 'boolean')
    return ['yes', 'true'].includes(word) || (['no', 'false'].includes(word) ? false : undefined)
  if (schema.type !== 'array') return isText(field) ? text : undefined
  const item = { name: field.name, schema: isObject(schema.items) ? schema.items : {} }
  const items = text.split(/[,;\n]/).map((piece) => convert(piece.trim(), item))
  return items.every((value) => value !== undefined) ? items : undefined
}

/** Parts a command from the text that it is about, which follows a colon or stands in quotation marks. */
export function split(text: string): { head: Sentence; payload: string; urls: string[] } {
  const colon = text.search(/:\s/)
  const [open, close] = [text.search(/["“]/), Math.max(text.lastIndexOf('"'), text.lastIndexOf('”'))]
  const isQuoted = open >= 0 && close > open && (colon < 0 || open < colon)
  const before = colon < 0 ? text : text.slice(0, colon)
  const head = isQuoted ? `${text.slice(0, open)} ${text.slice(close + 1)}` : before
  const payload = isQuoted ? text.slice(open + 1, close) : text.slice(before.length + 1).trim()
  const words = head.split(/\s/).filter((piece) => !isUrl(trimPunctuation(piece)))
  return { head: new Sentence(words.join(' ')), payload, urls: text.split(/\s/).map(trimPunctuation).filter(isUrl) }
}

function labelled(text: string, fields: Field[]): JsonObject {
  const said = new Sentence(text)
  const marks = fields
    .flatMap((field) => said.all(phrases(field.name)).map((span) => ({ field, ...span })))
    .filter(({ to }) => /[:=]/.test(said.gapBefore(to)))
    .sort((a, b) => a.from - b.from)
  const values = marks.map(({ field, to }, index) => {
    const end = said.skipBack(phrases('and, with'), { from: to, to: marks[index + 1]?.from ?? said.length })
    return [field.name, convert(said.slice(to, end), field)] as const
  })
  return Object.fromEntries(values.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])))
}

/** The parameters that a sentence gives beyond doubt. */
export function fill(text: string, input: Schema | undefined, earlier: JsonObject = {}): JsonObject {
  const fields = fieldsOf(input)
  const { head, payload, urls } = split(text)
  const labels = labelled(text, fields)
  const found = { ...earlier, ...labels }
  const free = () => fields.filter(({ name }) => !Object.hasOwn(found, name))

  const [linked, ...rivals] = fields.filter(takesUrl)
  const [url, ...more] = urls
  if (linked && url && rivals.length === 0 && (linked.schema.type === 'array' || more.length === 0))
    found[linked.name] = linked.schema.type === 'array' ? urls : url

  let topicEnd = head.length
  const topic = head.find(TOPIC)
  for (const field of free()) {
    const options = Array.isArray(field.schema.enum) ? field.schema.enum : []
    const [option, ...others] = options.filter((value) => head.has([wordsOf(String(value))].filter(([word]) => word)))
    if (option !== undefined && others.length === 0) found[field.name] = option
    // "200 words", or "a 200 word piece".
    const unit = isNumeric(field) ? head.find(phrases(field.name, field.name.replace(/s$/, ''))) : undefined
    const count = unit && head.gapBefore(unit.from - 1) !== '.' ? numberOf(head.words[unit.from - 1]) : undefined
    if (!unit || count === undefined) continue
    found[field.name] = count
    if (topic && unit.from > topic.to) topicEnd = Math.min(topicEnd, unit.from - 1)
  }

  const missing = missingFrom(input, found)
  const [blank, ...otherBlanks] = free().filter(
    (field) => missing.includes(field.name) && isText(field) && !takesUrl(field),
  )
  const end = head.skipBack(phrases('in, of, and, using, from, with, please'), { from: topic?.to ?? 0, to: topicEnd })
  const subject = (Object.keys(labels).length === 0 && payload) || (topic && head.slice(topic.to, end))
  if (blank && otherBlanks.length === 0 && subject) found[blank.name] = subject
  return found
}
