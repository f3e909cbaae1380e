import { isCommitment } from './commitment.ts'
import { afterLeadIn, isConditional, isNegated, POLITE } from './mood.ts'
import { ask, draftFor, intent, type Reading, type Situation } from './reading.ts'
import { phrases, Sentence, wordsOf } from './sentence.ts'

/** An operation that a transaction waits for, said as a command: "approve", or "add note: call first". */
export function readAwaited(sentence: Sentence, { open, readers }: Situation): Reading | undefined {
  const leftToReaders = readers.flatMap(({ operations = [] }) => operations)
  const start = afterLeadIn(sentence)
  for (const target of open) {
    const names = target.accepts.filter(
      (name) => !isCommitment(name) && !leftToReaders.includes(name) && wordsOf(name).length > 0,
    )
    for (const name of names.toSorted((a, b) => b.length - a.length)) {
      const end = sentence.at([wordsOf(name)], start)
      if (end === undefined) continue
      if (sentence.gapBefore(end).includes(':')) return intent(draftFor(target, name, { text: sentence.slice(end) }))
      const rest = sentence.skip([...POLITE, ...phrases('it, this, that, the, my'), ...phrases(target.domain)], end)
      // The operation's own words are no hedge, even in a name such as `put_on_hold`.
      const around = new Sentence(`${sentence.slice(0, start)} ${sentence.slice(end)}`)
      if (sentence.text.includes('?') || isNegated(around) || isConditional(around))
        return ask(`Nothing has been done. To go on, say "${wordsOf(name).join(' ')}".`, ['confirmation'])
      return intent(draftFor(target, name, rest < sentence.length ? { text: sentence.slice(end) } : {}))
    }
  }
  return undefined
}
