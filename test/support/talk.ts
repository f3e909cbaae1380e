import type { Client, Untyped } from './client.ts'

/** A guided conversation. `say` takes sentences in turn, and gives the last answer. */
export function guidedTalk(server: Client, guided: boolean | undefined = true) {
  const context = { conversation_id: crypto.randomUUID(), guided }
  const send = async (request: object, key?: string): Promise<Untyped> =>
    (await server.post('/v1/intents', { ...request, context }, { headers: key ? { 'idempotency-key': key } : {} })).body
  async function say(...sentences: string[]): Promise<Untyped> {
    let answer: Untyped
    for (const query of sentences) answer = await send({ query })
    return answer
  }
  return { id: context.conversation_id, send, say }
}
