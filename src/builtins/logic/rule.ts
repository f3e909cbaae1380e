import { Failure } from '../../seam.ts'
import { isVariable, parseStatement, type Statement } from './statement.ts'

export type RuleSource = { if: string | string[]; then: string | string[]; name?: string }
export type Rule = { name: string; conditions: Statement[]; conclusions: Statement[] }

export function parseRule(source: RuleSource, index: number): Rule {
  const parse = (side: 'if' | 'then') =>
    [source[side]].flat().map((text) => parseStatement(text, `rules[${index}].${side}`))
  const conditions = parse('if')
  const conclusions = parse('then')
  const bound = new Set(conditions.flatMap(({ words }) => words))
  for (const { text, words } of conclusions) {
    const unbound = words.find((word) => isVariable(word) && !bound.has(word))
    if (unbound === undefined) continue
    throw new Failure(
      'invalid_input',
      `rules[${index}].then: "${text}" uses ${unbound}, which no condition binds. Use ${unbound} in "if", or write a word in its place.`,
    )
  }
  return { name: source.name ?? `rule ${index + 1}`, conditions, conclusions }
}
