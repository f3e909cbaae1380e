export const REVIEW = `name: review
description: Draft, check twice in parallel, ask a person.
intents: [{ domain: writing, operation: review }]
input: { type: object, required: [topic], properties: { topic: { type: string } } }
state:
  notes:  { reducer: append, default: [], schema: { type: array, items: { type: string } } }
  rounds: { reducer: sum, default: 0 }
nodes:
  write:
    type: compute
    protocol: drafter
    with: { topic: "\${ input.topic }", feedback: "\${ state.notes }" }
    set: { rounds: 1 }
    timeout: 60s
    on_failure: retry(3) -> backup_drafter -> escalate
  facts: { type: compute, protocol: fact_check, with: { text: "\${ outputs.write.text }" }, set: { notes: "\${ output.problems }" } }
  tone:  { type: compute, protocol: tone_check, with: { text: "\${ outputs.write.text }" }, set: { notes: "\${ output.problems }" } }
  judge: { type: transform, value: "\${ outputs.facts.ok && outputs.tone.ok }" }
  approve: { type: human, prompt: "Publish? \${ outputs.write.text }", schema: { type: boolean }, timeout: 2d }
edges:
  - { from: start, to: write }
  - { from: write, to: [facts, tone] }
  - { from: [facts, tone], to: judge }
  - { from: judge, if: "output || state.rounds >= 3", to: approve, else: write }
output: { text: "\${ outputs.write.text }", approved: "\${ outputs.approve }" }
`

/** Uses every key of the format. */
export const EVERYTHING = `name: everything
labels: { job: "\${ input.job }" }
state:
  log: { reducer: "current + [update]", default: [], scope: conversation }
defaults:
  timeout: 5s
  on_failure: [{ retry: { times: 2, delay: 1s, factor: 2, max_delay: 1m }, codes: [timeout] }]
  governance: { threshold: 0.5, enforce: true, checks: [{ name: a, score: "true", weight: 2 }, { name: b, protocol: p, with: 1 }] }
limits: { visits: 5, concurrency: 2, tags: { slow: 1 }, duration: PT1H }
nodes:
  pick: { type: condition, rules: [{ if: input.fast, to: race }], else: [each, sleep] }
  race:
    type: parallel
    join: any
    branches:
      ask: { type: human, prompt: Go?, schema: { $ref: "#/$defs/a", $defs: { a: { type: boolean } } } }
      hear: { type: wait, signal: [a, b], if: signal.data.ok, collect: { for: 1s, max: 2 } }
  each:
    type: map
    over: "\${ range(3) }"
    concurrency: 2
    on_failure: [{ fallback: { type: transform } }, { escalate: { prompt: Help, timeout: 1d } }, { goto: stop }]
    each:
      type: subgraph
      nodes: { call: { type: compute, protocol: p, compensate: { type: subgraph, workflow: undo, with: "\${ output }" } } }
      edges: [{ from: start, to: call }]
      output: "\${ item }"
  sleep: { type: wait, until: "2030-01-01T00:00:00Z", reset: [log] }
  plan: { type: subgraph, definition: "\${ input.plan }", protocols: [p], on_failure: { use: null } }
  say: { type: reply, value: 1, state: done, set: { log: said } }
  stop: { type: fail, code: no, message: "\${ error }" }
  solo: { type: agent, role: r, goal: "Do \${ input.job }", tool_budget: 2, allowed_tools: [p], output_schema: { type: object }, model: "openai:m" }
  hand: { type: run, workflow: undo, with: 1, conversation_id: "\${ run.id }", labels: { by: hand }, detach: true }
  tell: { type: signal, run_id: "\${ outputs.hand.id }", name: go, data: 1 }
  crew:
    type: team
    members: [r, { name: second, role: r, instructions: Be brief., model: "openai:m", tool_budget: 1, allowed_tools: [] }]
    goal: Agree
    turns: selector
    default: second
    until: message.text == 'ok' || size(transcript) > 2
    max_turns: 4
    model: "\${ input.model }"
edges:
  - { from: start, to: pick }
  - { from: [race, each, sleep], to: plan }
  - { from: plan, switch: output, cases: { 1: say, again: pick, alone: solo, together: crew, apart: hand }, default: end }
  - { from: hand, to: tell }
`

export const MANIFEST = `name: charge
input: { type: object, required: [amount], properties: { amount: { type: number, default: 1 } } }
idempotent: true
tags: [payments]
rate_limit: { calls: 5, per: 1s, key: "\${ input.amount }" }
http:
  url: "https://pay.example.com/\${ input.amount }/\${ raw(input.path) }"
  method: POST
  headers: { authorization: "Bearer \${ secrets.PAY }" }
  query: { a: 1 }
  result: "\${ response.body }"
`

export const TRIGGERS = [
  `name: pull-request
webhook: { verify: github, secret: HOOK }
if: body.action in ['opened']
workflow: review
input: { number: "\${ body.number }" }
conversation_id: "pr-\${ body.number }"
debounce: { key: review, for: 30s }
`,
  `{ name: weekly, cron: "0 9 * * 1", timezone: Europe/Paris, workflow: review, on_busy: reject }`,
]
