import { type ASTNode, Environment, type ParseResult } from '@marcbachmann/cel-js'
import { messageOf } from '../../base/failure.ts'
import { numberFrom } from '../../base/integers.ts'
import { Fault, finite, type Meter, type Value } from './values.ts'

// cel-js parses, and does the standard functions on strings and bytes. Its evaluator is not used for the rest:
// it has no bound on work, truncates division, and takes a list's type from its first item.
let environment: Environment | undefined
function cel(): Environment {
  environment ??= new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true })
  return environment
}

const summaryOf = (thrown: unknown) => messageOf(thrown).split('\n')[0] ?? ''

export function parse(source: string): ASTNode {
  try {
    return cel().parse(source).ast
  } catch (thrown) {
    throw new Fault(summaryOf(thrown))
  }
}

/** Reads a bytes literal. The parser keeps one byte of each character, so those beyond ASCII are first written as UTF-8. */
export function parseBytes(literal: string): Uint8Array {
  const inUtf8 = literal.replace(/\P{ASCII}+/gu, (text) =>
    encodeURIComponent(text.toWellFormed()).replaceAll('%', '\\x'),
  )
  return parse(inUtf8).args as Uint8Array
}

let signatures: Set<string> | undefined

/** Every function of the library, as `name/arity`, with a leading dot for a method. */
export function librarySignatures(): Set<string> {
  signatures ??= new Set(
    cel()
      .getDefinitions()
      .functions.map(({ name, receiverType, params }) => `${receiverType ? '.' : ''}${name}/${params.length}`),
  )
  return signatures
}

const programs = new Map<string, ParseResult>()
const CALL_COST = 10

/** Evaluates `source`, in which the arguments are called `a`, `b`, `c` and `d`. */
export function callLibrary(source: string, args: Value[], meter: Meter): Value {
  meter.charge(CALL_COST)
  for (const arg of args) if (typeof arg === 'string' || arg instanceof Uint8Array) meter.chargeText(arg.length)
  const [a, b, c, d] = args.map((arg) => (typeof arg === 'number' && Number.isSafeInteger(arg) ? BigInt(arg) : arg))
  const program = programs.get(source) ?? cel().parse(source)
  programs.set(source, program)
  let result: Value | bigint
  try {
    result = program({ a, b, c, d })
  } catch (thrown) {
    throw new Fault(summaryOf(thrown).slice(0, 200))
  }
  if (typeof result === 'bigint') return numberFrom(String(result))
  return typeof result === 'number' ? finite(result) : result
}
