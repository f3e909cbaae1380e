import type { ASTNode } from '@marcbachmann/cel-js'
import { Failure } from '../../base/failure.ts'
import type { Issue, Path } from '../../base/issue.ts'
import { isObject, type Json } from '../../base/json.ts'
import { parse } from '../expression/library.ts'
import { Fault, Meter } from '../expression/values.ts'
import type { Schema } from '../schema.ts'
import type { Source } from '../source.ts'
import { isWhole, splitText, type Template } from '../template.ts'
import { type FieldRead, type Names, shapeOfExpression } from './expressions.ts'
import { Findings } from './findings.ts'
import { SchemaReader } from './schemas.ts'
import { anyOf, listShape, mapShape, NULL, SCALAR, type Shape, UNKNOWN } from './shapes.ts'

/** The templates among the members of a part of a plan, such as a node's body. */
export const templatesIn = (holder: object): Template[] =>
  Object.values(holder).filter((member): member is Template => typeof member === 'function')

/** The state of one definition's check. All of its work is charged to one meter. */
export class Checker {
  readonly meter = new Meter()
  readonly findings = new Findings()
  readonly #readers = new Map<Schema, SchemaReader>()
  /** By place and source, so that an expression that is checked in several scopes has the same nodes in each. */
  readonly #parsed = new Map<string, ASTNode>()

  readerOf(schema: Schema): SchemaReader {
    const reader = this.#readers.get(schema) ?? new SchemaReader(schema.source, this.meter)
    this.#readers.set(schema, reader)
    return reader
  }

  shapeOfSchema(schema: Schema | undefined): Shape {
    return schema ? this.readerOf(schema).shapeOf() : UNKNOWN
  }

  /** The shape of a value in which `${` is plain text. */
  shapeOfData(value: Json): Shape {
    return this.#value(value, [], () => SCALAR)
  }

  /** The shape of what a template gives. Nothing is reported, so it may be part of another definition. */
  shapeOf(template: Template | undefined, names: Names): Shape {
    return this.#template(template, names, false)
  }

  /** Checks the fields that the templates read. */
  check(names: Names, ...templates: (Template | undefined)[]): void {
    for (const template of templates) this.#template(template, names, true)
  }

  #template(template: Template | undefined, names: Names, reports: boolean): Shape {
    const written = template?.written
    if (!written) return UNKNOWN
    const infer = (source: string, path: Path) => {
      const onRead = (read: FieldRead) => this.findings.noteRead(read, path, source)
      return shapeOfExpression(this.#parse(source, path), names, this.meter, reports ? onRead : undefined)
    }
    if ('expression' in written) return infer(written.expression, written.path)
    return this.#value(written.value, written.path, (text, path) => {
      this.meter.chargeText(text.length)
      const parts = splitText(text) ?? []
      const [first = SCALAR] = parts.map((part) => (typeof part === 'string' ? SCALAR : infer(part.source, path)))
      return isWhole(parts) ? first : SCALAR
    })
  }

  #value(value: Json, path: Path, ofText: (text: string, path: Path) => Shape): Shape {
    this.meter.charge(1)
    const inner = (member: Json, key: string | number) => this.#value(member, [...path, key], ofText)
    if (Array.isArray(value)) return listShape(anyOf(value.map(inner)))
    if (isObject(value)) return mapShape(new Map(Object.entries(value).map(([key, each]) => [key, inner(each, key)])))
    if (typeof value === 'string') return ofText(value, path)
    return value === null ? NULL : SCALAR
  }

  #parse(source: string, path: Path): ASTNode {
    const key = `${path.join('\n')}\n${source}`
    this.meter.chargeText(key.length)
    const root = this.#parsed.get(key) ?? parse(source)
    this.#parsed.set(key, root)
    return root
  }
}

/** Runs a check, and gives its warnings. One that runs out of work or of stack gives what it has found so far. */
export function warningsFrom({ locate }: Source, check: (checker: Checker) => void): Issue[] {
  const checker = new Checker()
  let isComplete = true
  try {
    check(checker)
  } catch (thrown) {
    if (!(thrown instanceof Failure || thrown instanceof Fault || thrown instanceof RangeError)) throw thrown
    isComplete = false
  }
  return checker.findings.issues(locate, isComplete)
}
