name: retail
description: Buy a product over Beckn, from a search to a confirmed order and beyond.
intents: [{ domain: retail, operation: search }]
early_intents: refuse
effects: once
input:
  type: object
  required: [product]
  properties:
    product: { type: string, minLength: 1 }
    quantity: { type: integer, minimum: 1, maximum: 1000 }
    items:
      type: array
      maxItems: 50
      description: How many of each thing are wanted.
      items:
        type: object
        required: [name]
        properties:
          name: { type: string, minLength: 1, maxLength: 500 }
          quantity: { type: integer, minimum: 1, maximum: 1000 }
    location:
      {
        type: [string, object],
        description: "Where to deliver: a place name, or coordinates such as 12.97,77.59, or { gps, area_code }.",
      }
state:
  stage: { default: new }
  offers: { default: [] }
  order: {}
  wanted: { description: "What the search asked for, as [{ name, quantity }].", default: [] }
  cart: { description: "The last select that the seller quoted, as [{ offer_id, quantity }].", default: [] }
  customer: { description: The buyer's details from the last init that the seller quoted. }
  booking: { description: All that beckn_step keeps from one step to the next., default: { stage: new } }
limits: { visits: 2500 }
nodes:
  step:
    type: subgraph
    workflow: beckn_step
    with: { domain: retail, search: "${ input }", booking: "${ state.booking }" }
    set:
      booking: "${ output }"
      stage: "${ output.stage }"
      offers: "${ output.offers }"
      order: "${ output.order }"
      wanted: "${ output.?wanted.orValue([]) }"
      cart: "${ output.?cart.orValue([]) }"
      customer: "${ output.?customer.orValue(null) }"
edges:
  - { from: start, to: step }
  - { from: step, if: output.?open.orValue(true), to: step }
output: { stage: "${ state.stage }", order: "${ state.order }" }
