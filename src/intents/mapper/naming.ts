import { own } from '../../base/json.ts'
import type { OngoingTransaction, Situation } from './reading.ts'
import { type Phrases, type Sentence, wordsOf } from './sentence.ts'

/** What a caller may call a transaction, for each domain that a reader knows or that has an open transaction. */
export function nounsByDomain({ readers, open }: Situation): [domain: string, nouns: Phrases][] {
  const domains = new Set([
    ...readers.flatMap(({ nouns = {} }) => Object.keys(nouns)),
    ...open.map(({ domain }) => domain),
  ])
  return [...domains].map((domain) => [
    domain,
    [wordsOf(domain), ...readers.flatMap(({ nouns }) => own(nouns, domain) ?? [])].filter(([word]) => word),
  ])
}

/** The transactions that the sentence names, as in "my cab"; all of them, if it names none. */
export function transactionsMeant(
  sentence: Sentence,
  situation: Situation,
): { named: boolean; open: OngoingTransaction[] } {
  const named = nounsByDomain(situation)
    .filter(([, nouns]) => sentence.has(nouns))
    .map(([domain]) => domain)
  const open = situation.open.filter(({ domain }) => named.length === 0 || named.includes(domain))
  return { named: named.length > 0, open }
}
