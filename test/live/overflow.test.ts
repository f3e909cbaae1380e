import { describe, expect, it } from 'vitest'
import { CHAT_MODEL, SMALL_WINDOW, SMALL_WINDOW_MODEL } from './support/models.ts'
import { useRig } from './support/rig.ts'

/** Prose of about so many tokens. */
const notes = (tokens: number) =>
  `${'The keeper climbed the stairs and lit the lamp. '.repeat(Math.round(tokens / 10))}Say OK.`

describe.each(['chat', 'anthropic'])('llama, with a smaller window than Rondo was told, through the %s API', (api) => {
  const rig = useRig('llama', api)

  it('compacts the history when the server refuses it, and answers', async () => {
    expect((await rig.say(notes(SMALL_WINDOW * 0.7))).status).toBe('completed')
    const run = await rig.say(notes(SMALL_WINDOW * 0.35))
    expect(run).toMatchObject({ status: 'completed', output: { text: expect.stringMatching(/\w/) } })

    const events = await rig.rondo.events(run.id)
    const failedAt = events.findIndex(({ type }) => type === 'model.failed')
    expect(events[failedAt].data.error.details).toMatchObject({ status: 400, overflow: true })
    expect(events.slice(failedAt).map(({ type }) => type)).toContain('history.compacted')
    expect((await rig.say('What is the capital of France?')).status).toBe('completed')
  })

  it('fails a turn whose message alone is too long, and answers the next', async () => {
    const run = await rig.say(notes(SMALL_WINDOW * 3))
    expect(rig.relay.exchanges[0].status).toBe(400)
    expect(run.error).toMatchObject({ code: 'model_error', details: { overflow: true } })
    expect((await rig.say('What is the capital of France?')).status).toBe('completed')
  })
})

describe('llama, with its window in MODELS', () => {
  const rig = useRig('llama', 'chat', { MODELS: { [`local:${CHAT_MODEL}`]: { context_tokens: SMALL_WINDOW } } })

  it('compacts before the server has to refuse', async () => {
    const compactions = []
    for (let turn = 0; turn < 4; turn++) {
      const run = await rig.say(notes(SMALL_WINDOW * 0.3))
      expect(run.status).toBe('completed')
      compactions.push(...(await rig.eventsOf(run.id, 'history.compacted')))
    }
    expect(compactions).not.toEqual([])
    expect(rig.relay.exchanges.filter(({ status }) => status !== 200)).toEqual([])
  })
})

describe('ollama, with a smaller window than Rondo was told', () => {
  const rig = useRig('ollama', 'chat', { MODEL: `local:${SMALL_WINDOW_MODEL}` })

  it('warns when the server silently cuts a message that is too long', async () => {
    const run = await rig.say(notes(SMALL_WINDOW * 3))
    expect(run.status).toBe('completed')
    expect(run.usage.input_tokens).toBeLessThanOrEqual(SMALL_WINDOW)
    expect((await rig.eventsOf(run.id, 'model.returned'))[0].warning).toMatch(/context_tokens/)
  })

  it('warns when the server silently drops the older messages', async () => {
    const first = await rig.say(notes(SMALL_WINDOW * 0.8))
    const run = await rig.say(notes(SMALL_WINDOW * 0.2))
    expect(run.status).toBe('completed')
    expect(run.usage.input_tokens).toBeLessThan(first.usage.input_tokens)
    expect((await rig.eventsOf(run.id, 'model.returned'))[0].warning).toMatch(/context_tokens/)
  })
})
