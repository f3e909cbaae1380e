name: beckn_step
description: >-
  One step of a Beckn transaction, shared by mobility, retail and food. Waits for an intent that fits the stage, or for
  news from the seller, acts on it, replies, and gives back the booking as it then stands.
effects: once
input:
  type: object
  required: [domain, search, booking]
  properties:
    domain: { enum: [mobility, retail, food] }
    search: { type: object, description: The parameters that the transaction began with. }
    booking: { type: object, description: "What the last step gave back, or { stage: new }." }
state:
  booking: { reducer: merge }
  intent: { description: "The signal in hand, as { name, data }." }
defaults:
  timeout: 90s
  on_failure: [{ goto: refuse }]
nodes:
  load:
    type: transform
    set: { booking: "${ input.booking }", intent: { name: search, data: "${ input.search }" } }

  # What may come next at each stage. `on_order` is a callback that no request was waiting for.
  offered:
    {
      type: wait,
      by: user,
      signal: [search, select, cancel, on_order],
      timeout: 1h,
      on_failure: &lapse [{ goto: expire }],
      set: &take { intent: "${ output }" },
    }
  selected:
    {
      type: wait,
      by: user,
      signal: [search, select, init, cancel, on_order],
      timeout: 1h,
      on_failure: *lapse,
      set: *take,
    }
  quoted:
    {
      type: wait,
      by: user,
      signal: [search, select, init, confirm, cancel, on_order],
      timeout: 1h,
      on_failure: *lapse,
      set: *take,
    }
  unsure: { type: wait, by: user, signal: [status, cancel, on_order], timeout: 7d, on_failure: *lapse, set: *take }
  placed:
    {
      type: wait,
      by: user,
      signal: [status, track, update, cancel, rating, support, on_order],
      timeout: 14d,
      on_failure: *lapse,
      set: *take,
    }
  closed:
    { type: wait, by: user, signal: [status, rating, support, on_order], timeout: 1d, on_failure: *lapse, set: *take }
  expire: { type: transform, set: { booking: { open: false } } }

  dispatch:
    type: condition
    rules:
      - { if: state.intent.name == 'on_order', to: news }
      - { if: "state.booking.stage in ['unsure', 'abandoned'] && state.intent.name == 'cancel'", to: unsettled }
      - { if: "state.intent.name == 'cancel' && state.booking.stage != 'placed'", to: give_up }
    else: locate

  locate:
    type: map
    over: >-
      ${ (state.intent.name in ['search', 'update'] ? ['origin', 'destination', 'location'] : [])
        .map(key, state.intent.data[?key].orValue(null))
        .filter(place, type(place) == string && !place.matches('^[-0-9., ]*$')) }
    each:
      type: subgraph
      nodes:
        geocode: { type: compute, protocol: geocode, with: { name: "${ item }" }, timeout: 10s, on_failure: retry(1) }
      edges: [{ from: start, to: geocode }]
      output: { name: "${ item }", places: "${ outputs.geocode.places }" }
    on_failure: [{ goto: refuse }]

  forget:
    {
      type: transform,
      set: { booking: { stage: offered, offers: [], catalog: [], order: null, wanted: [], cart: [] } },
    }
  gather:
    type: parallel
    join: any
    branches:
      # Settled, so that a failed search ends the race too.
      search:
        type: parallel
        join: settled
        branches:
          sellers:
            type: compute
            protocol: beckn_search
            with: { domain: "${ input.domain }", parameters: "${ state.intent.data }", places: "${ outputs.locate }" }
      newer: { type: wait, by: user, signal: search, set: *take }
  gathered:
    type: subgraph
    nodes:
      failed:
        {
          type: fail,
          code: "${ outputs.gather.search.sellers.error.code }",
          message: "${ outputs.gather.search.sellers.error.message }",
        }
    edges: [{ from: start, if: "!outputs.gather.search.sellers.ok", to: failed }]
    output: "${ outputs.gather.search.sellers.output }"
    on_failure: [{ goto: refuse }]
  offer:
    type: reply
    value:
      offers: "${ outputs.gathered.offers }"
      query: "${ outputs.gathered.query }"
      problems: "${ outputs.gathered.problems }"
      sandbox: "${ outputs.gathered.sandbox }"
    set:
      booking:
        offers: "${ outputs.gathered.offers }"
        catalog: "${ outputs.gathered.catalog }"
        query: "${ outputs.gathered.query }"
        sandbox: "${ outputs.gathered.sandbox }"
        quantity: "${ state.intent.data.?quantity.orValue(1) }"
        wanted: "${ state.intent.data.?items.orValue([]) }"

  # A quote does not outlive an attempt to change what it was for.
  step_back:
    type: transform
    set:
      booking: "${ state.intent.name == 'select' ? {'stage': 'offered', 'order': null} : state.intent.name == 'init' ? {'stage': 'selected'} : {} }"
  request:
    type: compute
    protocol: beckn_request
    with:
      domain: "${ input.domain }"
      action: "${ state.intent.name }"
      parameters: "${ state.intent.data == null ? {} : state.intent.data }"
      places: "${ outputs.?locate.orValue([]) }"
      query: "${ state.booking.query }"
      quantity: "${ state.booking.quantity }"
      wanted: "${ state.booking.?wanted.orValue([]) }"
      offers: "${ state.intent.name == 'select' ? state.booking.catalog : [] }"
      shown_price: "${ state.booking.?shown_price.orValue(null) }"
      unattended: "${ outputs.?absorb.orValue(false) == true }"
      order: "${ state.booking.order }"
      ref: "${ state.booking.?ref.orValue({}) }"
    set:
      booking:
        order: "${ output.results.order }"
        ref: "${ output.ref }"
        revision: "${ output.revision }"
        cart: "${ output.?cart.orValue(state.booking.?cart.orValue([])) }"
        customer: "${ state.intent.name == 'init' ? state.intent.data : state.booking.?customer.orValue(null) }"
        shown_price: >-
          ${ outputs.?absorb.orValue(false) == true || output.results.order.price == null
            ? state.booking.?shown_price.orValue(null) : output.results.order.price }
        stage: >-
          ${ output.results.order.id == null ? (state.intent.name == 'init' ? 'quoted' : 'selected')
            : output.results.order.status in ['COMPLETE', 'CANCELLED'] ? 'closed' : 'placed' }
  answer: { type: reply, value: "${ outputs.request.results }" }

  refuse:
    type: transform
    value:
      code: "${ error.code }"
      message: "${ error.message }"
    # A select that was never sent leaves the cart as it was. A confirm counts as unsent only if its failure says so.
    set:
      booking: >-
        ${ error.code == 'price_changed'
          ? {'order': error.details.order, 'ref': error.details.ref, 'shown_price': error.details.order.price}
          : error.code in ['cancellation_fee', 'not_cancelled']
          ? {'order': error.details.order, 'ref': error.details.ref, 'revision': error.details.revision,
            'stage': error.details.order.status == 'COMPLETE' ? 'closed' : 'placed'}
          : state.intent.name == 'select' && error.code in ['invalid_input', 'unknown_offer']
          ? {'stage': input.booking.stage, 'order': input.booking.order}
          : state.intent.name == 'confirm' && !(error.code in ['invalid_input', 'request_refused', 'seller_error']) && error.details.?unsent.orValue(false) != true
          ? {'stage': 'unsure'} : {} }
  never_began: { type: fail, code: "${ outputs.refuse.code }", message: "${ outputs.refuse.message }" }
  refused:
    type: reply
    error:
      code: "${ state.booking.stage == 'unsure' ? 'outcome_unknown' : outputs.refuse.code }"
      message: "${ outputs.refuse.message }"

  give_up:
    {
      type: reply,
      value: { order: null, sandbox: "${ state.booking.?sandbox.orValue(false) }" },
      set: { booking: { stage: closed, order: null, open: false } },
    }
  unsettled:
    type: reply
    error:
      code: outcome_unknown
      message: >-
        The seller has not said whether the order was placed.
        ${ state.intent.name == 'cancel' || state.booking.stage == 'abandoned' ? 'If it was, it will be cancelled.' : 'Ask for the status again later.' }
    set: { booking: "${ state.intent.name == 'cancel' ? {'stage': 'abandoned'} : {} }" }

  news:
    type: condition
    rules:
      - { if: "state.intent.data.revision <= state.booking.?revision.orValue(0)", to: end }
      - { if: "state.intent.data.?order.?id.orValue(null) != null", to: absorb }
      - if: "state.booking.stage in ['unsure', 'abandoned'] && state.intent.data.action == (state.intent.data.error == null ? 'cancel' : 'confirm')"
        to: not_placed
    else: end
  not_placed:
    type: transform
    set:
      {
        booking: "${ state.booking.stage == 'unsure' ? {'stage': 'quoted'} : {'stage': 'closed', 'order': null, 'open': false} }",
      }
  absorb:
    type: transform
    value: "${ state.booking.stage == 'abandoned' && state.intent.data.order.status == 'ACTIVE' }"
    set:
      booking:
        order: "${ state.intent.data.order }"
        ref: "${ state.intent.data.ref }"
        revision: "${ state.intent.data.revision }"
        stage: "${ state.intent.data.order.status in ['COMPLETE', 'CANCELLED'] ? 'closed' : 'placed' }"
      intent: &give_up { name: cancel, data: { reason: The buyer gave up before the order was confirmed } }
  withdraw: { type: transform, set: { intent: *give_up } }

edges:
  - { from: start, to: load }
  - from: load
    switch: state.booking.stage
    cases:
      {
        new: locate,
        offered: offered,
        selected: selected,
        quoted: quoted,
        unsure: unsure,
        abandoned: unsure,
        placed: placed,
        closed: closed,
      }
  - { from: [offered, selected, quoted, unsure, placed, closed], to: dispatch }
  - { from: locate, if: state.intent.name == 'search', to: forget, else: step_back }
  - { from: forget, to: gather }
  - { from: gather, if: output.newer != null, to: locate, else: gathered }
  - { from: gathered, to: offer }
  - { from: step_back, to: request }
  - from: request
    if: input.booking.stage == 'abandoned' && state.intent.name == 'status' && output.results.order.status == 'ACTIVE'
    to: withdraw
    else: answer
  - from: refuse
    switch: >-
      input.booking.stage == 'new' ? 'new'
        : state.booking.stage in ['unsure', 'abandoned'] && state.intent.name == 'status' ? 'unsure' : 'open'
    cases: { new: never_began, unsure: unsettled, open: refused }
  - { from: absorb, if: output, to: request }
  - { from: withdraw, to: request }
output: "${ state.booking }"
