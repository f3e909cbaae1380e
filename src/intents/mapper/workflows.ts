import { stemmer } from 'stemmer'
import { formatIssue } from '../../base/issue.ts'
import { canonical, type JsonObject } from '../../base/json.ts'
import { afterLeadIn, isConditional, isInquiry, isNegated, isRequest } from './mood.ts'
import { convert, fieldsOf, fill, missingFrom, split } from './parameters.ts'
import { exampleOf } from './readers.ts'
import { ask, intent, isSameKind, type OpenQuestion, type Reading, type Situation, type Starter } from './reading.ts'
import { type Sentence, wordsOf } from './sentence.ts'

const COMMON = new Set(
  wordsOf(`a an the and or of to in on at for from with by it its is are be this that these those my me i you what each
    one up then as all any some only`),
)
const stemsOf = (text: string) =>
  new Set(wordsOf(text).flatMap((word) => (COMMON.has(word) ? [] : [stemmer(word.replace(/yse$/, 'yze'))])))

/** The score of a sentence that has a workflow's operation or domain, and one more of its words. */
const LIKELY_SCORE = 3

function scoreMatch(head: Sentence, said: string[], starter: Starter) {
  const [operation, domain] = [stemsOf(starter.operation), stemsOf(starter.domain)]
  const others = stemsOf(`${starter.workflow} ${starter.description}`)
  const isKey = (stem: string) => operation.has(stem) || domain.has(stem)
  return {
    score: said.reduce((sum, stem) => sum + (isKey(stem) ? 2 : Number(others.has(stem))), 0),
    leads: [...stemsOf(head.words[afterLeadIn(head)] ?? '')].some(isKey),
    namesDomain: said.some((stem) => domain.has(stem)),
    namesOperation: said.some((stem) => operation.has(stem)),
  }
}

/** The intent if its parameters fit the workflow's input, or else the question that would make them. */
export function check({ domain, operation, input }: Starter, parameters: JsonObject): Reading {
  const draft = { domain, operation, parameters }
  const missing = missingFrom(input, parameters)
  const [first] = missing
  if (first !== undefined) {
    const hint = fieldsOf(input).find(({ name }) => name === first)?.schema.description
    const about = typeof hint === 'string' ? ` ${hint}` : ''
    return ask(`That needs ${missing.join(' and ')}. What should "${first}" be?${about}`, missing, draft)
  }
  const problems = input?.problems(input.withDefaults(parameters)) ?? []
  if (problems.length === 0) return intent(draft)
  const faulty = Object.keys(parameters).filter((name) => problems.some(({ path }) => path.split(/[.[]/)[0] === name))
  const sound = Object.fromEntries(Object.entries(parameters).filter(([name]) => !faulty.includes(name)))
  const faults = problems.slice(0, 3).map(formatIssue).join(' ')
  return ask(`That does not fit: ${faults} What should it be?`, faulty, {
    ...draft,
    parameters: sound,
  })
}

/** Matches by the words of each workflow. `isSure` if the sentence opens with one's verb and hands it something. */
export function readWorkflow(
  sentence: Sentence,
  { starters, readers }: Situation,
): { reading: Reading; isSure: boolean } | undefined {
  const { head } = split(sentence.text)
  if (isNegated(head, afterLeadIn(head) + 3)) return undefined
  const said = [...stemsOf(head.text)]
  const matches = starters
    .filter((starter) => exampleOf(readers, starter) === undefined && starter.operation !== 'confirm')
    .map((starter) => ({ starter, ...scoreMatch(head, said, starter) }))
    .filter(({ score }) => score >= 2)
    .flatMap(({ starter, score, leads, namesDomain, namesOperation }) => {
      const isHedged = isInquiry(head) || isConditional(head) || isNegated(head) || head.text.includes('?')
      if (starter.operation === 'cancel' && (isHedged || !leads || !namesOperation)) return []
      const parameters = fill(sentence.text, starter.input)
      const hasParameters = Object.keys(parameters).length > 0
      const isSure =
        leads && (hasParameters || (namesDomain && namesOperation) || head.length === afterLeadIn(head) + 1)
      const isLikely = !isInquiry(head) && (score >= LIKELY_SCORE || (namesDomain && (leads || isRequest(head))))
      return isSure || isLikely
        ? [{ starter, parameters, isSure, rank: score + Number(leads) + Number(hasParameters) }]
        : []
    })
    .sort((a, b) => b.rank - a.rank)
  const [best] = matches
  if (!best) return undefined
  const tied = matches.filter(
    ({ rank, starter }, index) => index === 0 || (rank === best.rank && !isSameKind(starter, best.starter)),
  )
  if (tied.length === 1) return { reading: check(best.starter, best.parameters), isSure: best.isSure }
  const names = tied.map(({ starter }) => `"${starter.operation} ${starter.domain}"`)
  return {
    reading: ask(`Do you mean ${names.join(' or ')}? Say it again with those words.`, ['domain']),
    isSure: false,
  }
}

export function completeWorkflow(sentence: Sentence, { draft, missing }: OpenQuestion, starter: Starter): Reading {
  const field = fieldsOf(starter.input).find(({ name }) => name === missing[0]) ?? {
    name: missing[0] ?? '',
    schema: {},
  }
  const { head, urls } = split(sentence.text)
  // "A tale about cats" is the answer as a whole, unless it is labelled or holds a link.
  const isMarked =
    urls.length > 0 || fieldsOf(starter.input).some(({ name }) => wordsOf(name).join() === head.words.join())
  const found = fill(sentence.text, starter.input, draft.parameters)
  const whole = field.name ? convert(sentence.text.trim(), field) : undefined
  const isNews = canonical(found) !== canonical(draft.parameters)
  return check(
    starter,
    whole === undefined || (isMarked && isNews) ? found : { ...draft.parameters, [field.name]: whole },
  )
}
