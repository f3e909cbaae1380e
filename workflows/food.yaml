name: food
description: Order food over Beckn, from a search to a confirmed order and beyond.
intents: [{ domain: food, operation: search }]
early_intents: refuse
effects: once
input:
  type: object
  anyOf: [{ required: [dish] }, { required: [restaurant] }]
  properties:
    dish: { type: string, minLength: 1 }
    restaurant: { type: string, minLength: 1 }
    quantity: { type: integer, minimum: 1, maximum: 1000 }
    location:
      { type: [string, object], description: "Where to deliver: a place name, or coordinates such as 12.97,77.59." }
state:
  stage: { default: new }
  offers: { default: [] }
  order: {}
  booking: { description: All that beckn_step keeps from one step to the next., default: { stage: new } }
limits: { visits: 2500 }
nodes:
  step:
    type: subgraph
    workflow: beckn_step
    with: { domain: food, search: "${ input }", booking: "${ state.booking }" }
    set:
      { booking: "${ output }", stage: "${ output.stage }", offers: "${ output.offers }", order: "${ output.order }" }
edges:
  - { from: start, to: step }
  - { from: step, if: output.?open.orValue(true), to: step }
output: { stage: "${ state.stage }", order: "${ state.order }" }
