import { tests } from '@bufbuild/cel-spec/testdata/conformance.js'
import { numberFrom } from '../../src/base/integers.ts'
import { canonical } from '../../src/base/json.ts'
import { compileBare, evaluate, plainSite } from '../../src/graph/template.ts'

// Runs the cases of CEL's specification, whose values are protocol buffers written as JSON.

const ERROR = 'an error'

/** The JSON that a value becomes on leaving an expression. Throws if there is none. */
function jsonOf(value) {
  const [[kind, content]] = Object.entries(value)
  if (kind === 'nullValue') return null
  if (kind === 'int64Value' || kind === 'uint64Value') return numberFrom(content)
  if (kind === 'listValue') return (content.values ?? []).map(jsonOf)
  if (kind === 'mapValue')
    return Object.fromEntries((content.entries ?? []).map((entry) => [jsonOf(entry.key), jsonOf(entry.value)]))
  if (kind === 'typeValue') return { int: 'number', double: 'number', null_type: 'null' }[content] ?? content
  if (kind === 'boolValue' || kind === 'stringValue' || (kind === 'doubleValue' && Number.isFinite(content)))
    return content
  throw new Error(`not JSON: ${kind} ${JSON.stringify(content)}`)
}

/** How Rondo's result differs from the one specified, or undefined if it does not. */
function mismatchOf({ expr, bindings = {}, value, typedResult, evalError, anyEvalErrors }) {
  const wanted = value ?? typedResult?.result ?? { boolValue: true }
  const isBytes = 'bytesValue' in wanted
  let [expected, scope] = []
  try {
    expected = evalError || anyEvalErrors ? ERROR : canonical(isBytes ? wanted.bytesValue : jsonOf(wanted))
    scope = Object.fromEntries(Object.entries(bindings).map(([name, bound]) => [name, jsonOf(bound.value)]))
  } catch (thrown) {
    return { expected: 'something else', got: thrown.message }
  }
  const refusals = []
  const site = plainSite(Object.keys(scope), (_, message) => refusals.push(message))
  const template = compileBare(isBytes ? `(${expr}).base64()` : expr, [], site)
  let failure = refusals[0]
  let got = ''
  try {
    got = canonical(evaluate(template, scope))
  } catch (thrown) {
    if (thrown.error?.code !== 'expression_error') throw thrown
    failure ??= thrown.message
  }
  if ((failure ? ERROR : got) !== expected)
    return { expected, got: failure?.replace(/^.*?"(\\.|[^"\\])*": /s, '') ?? got }
}

/** Every case that has a result, as `{ name, expr, mismatch }`. The others only test a type checker. */
export const runCases = () =>
  tests.suites.flatMap((file) =>
    (file.suites ?? []).flatMap((section) =>
      section.tests
        .filter(({ original }) => !original.checkOnly)
        .map(({ original }) => ({
          name: `${file.name}/${section.name}/${original.name}`,
          expr: original.expr,
          mismatch: mismatchOf(original),
        })),
    ),
  )
