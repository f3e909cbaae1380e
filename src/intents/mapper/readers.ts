import type { Draft, SentenceReader } from './reading.ts'

/** Loads a reader on first use, so that its word lists cost nothing at start-up. */
export type SentenceReaderLoader = () => Promise<{ default: SentenceReader }>

export const loadReaders = (loaders: SentenceReaderLoader[]): Promise<SentenceReader[]> =>
  Promise.all(loaders.map(async (load) => (await load()).default))

/** What the first reader that has an answer says. */
export function firstAnswer<T>(
  readers: SentenceReader[],
  ask: (reader: SentenceReader) => T | undefined,
): T | undefined {
  for (const reader of readers) {
    const answer = ask(reader)
    if (answer !== undefined) return answer
  }
  return undefined
}

/** The example sentence of an intent, if a reader has rules of its own for that intent. */
export const exampleOf = (readers: SentenceReader[], { domain, operation }: Pick<Draft, 'domain' | 'operation'>) =>
  readers.flatMap(({ starters = [] }) => starters).find((own) => own.domain === domain && own.operation === operation)
    ?.example
