import { join } from 'node:path'
import { Annotation, DeltaChannel, END, Send, START, StateGraph } from '@langchain/langgraph'
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite'
import { callService, serve, settings } from './peer.js'

const checkpointer = SqliteSaver.fromConnString(join(settings.stateDir, 'checkpoints.sqlite'))
if (settings.mode === 'fsync') {
  // Entering WAL mode would otherwise lower the level again.
  checkpointer.db.pragma('journal_mode=WAL')
  checkpointer.db.pragma('synchronous=FULL')
}

const loopOf = (step) =>
  new StateGraph(Annotation.Root({ n: Annotation({ reducer: (a, b) => a + b, default: () => 0 }) }))
    .addNode('step', step)
    .addEdge(START, 'step')
    .addConditionalEdges('step', ({ n }, { context }) => (n < context.rounds ? 'step' : END))
    .compile({ checkpointer })

const loop = loopOf(() => ({ n: 1 }))

const calls = loopOf(async ({ n }, { context }) => {
  await callService(context.url, n)
  return { n: 1 }
})

const doubled = Annotation({ reducer: (all, more) => all.concat(more), default: () => [] })
const fan = new StateGraph(Annotation.Root({ items: Annotation(), doubled }))
  .addNode('double', ({ item }) => ({ doubled: [item * 2] }))
  .addConditionalEdges(START, ({ items }) => items.map((item) => new Send('double', { item })))
  .compile({ checkpointer })

const messages = new DeltaChannel((all, writes) => all.concat(...writes))
const turn = new StateGraph(Annotation.Root({ messages, count: Annotation() }))
  .addNode('add', (state) => ({ count: state.messages.length }))
  .addEdge(START, 'add')
  .compile({ checkpointer })

const config = (thread_id, context) => ({
  configurable: { thread_id },
  context,
  durability: 'sync',
  recursionLimit: 100_000,
})

await serve({
  loop: async (input, id) => (await loop.invoke({ n: 0 }, config(id, input))).n,
  calls: async (input, id) => (await calls.invoke({ n: 0 }, config(id, input))).n,
  fan: async (input, id) => (await fan.invoke(input, config(id))).doubled,
  turn: async ({ text }, id) => (await turn.invoke({ messages: [text] }, config(id))).count,
})
