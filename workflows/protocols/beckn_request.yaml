name: beckn_request
description: Send one Beckn action other than search to the chosen seller, and wait for its callback.
input:
  type: object
  required: [domain, action]
  properties:
    domain: { enum: [mobility, retail, food] }
    action: { enum: [select, init, confirm, status, track, update, cancel, rating, support] }
    parameters:
      type: object
      default: {}
      properties:
        quantity: &count { type: integer, minimum: 1, maximum: 1000 }
        items:
          type: array
          minItems: 1
          maxItems: 50
          items: { type: object, required: [offer_id], properties: { offer_id: { type: string }, quantity: *count } }
        name: &words { type: string, pattern: '\S', maxLength: 500 }
        phone: { type: string, pattern: '^\+?[0-9(][0-9 ().-]{4,24}$' }
        email: { type: string, pattern: '^[^@\s]{1,64}@[^@\s]{1,255}$' }
        address:
          type: [string, object]
          pattern: '\S'
          maxLength: 500
          required: [building, locality, city, state]
          properties: { building: *words, locality: *words, city: *words, state: *words }
        price:
          type: object
          description: With confirm, the price that the caller means to pay.
          required: [value, currency]
          properties: { value: { type: string, maxLength: 40 }, currency: { type: string } }
        shown:
          type: object
          description: With confirm or cancel, the order as the buyer saw it.
          required: [items]
          properties: { items: { type: array, items: { type: object } } }
        reason: *words
        reason_id: *words
        value: { type: integer, minimum: 1, maximum: 5 }
        category: *words
    places: { type: array, default: [], items: { type: object, required: [name, places] } }
    query: { type: object, default: {}, description: As beckn_search gave it. }
    quantity: { type: integer, default: 1 }
    wanted: { type: array, description: The items of the search. They give a select its quantities by default. }
    offer: { type: [object, "null"], description: One of beckn_search's catalog. }
    offers: { type: array, description: "Instead of offer, those of the catalog that the parameters name." }
    shown_price: { type: [object, "null"], description: The last price that the buyer was given. }
    unattended: { type: boolean, description: Whether no buyer will see the answer. }
    order: { type: [object, "null"], description: As the last request gave it. }
    ref: { type: object, default: {}, description: As the last request gave it. }
  allOf:
    - if: { properties: { action: { const: select } } }
      then:
        if: { not: { required: [offers] } }
        then: { required: [offer], properties: { offer: { type: object } } }
      else: { required: [order], properties: { order: { type: object } } }
    - if: { properties: { action: { const: init } } }
      then: { properties: { parameters: { required: [name, phone] } } }
    - if: { properties: { action: { const: rating } } }
      then: { properties: { parameters: { required: [value] } } }
    - if: { properties: { action: { const: update } } }
      then:
        {
          properties:
            { parameters: { minProperties: 1, propertyNames: { enum: [name, phone, email, address, destination] } } },
        }
# The transaction's own record of its requests keeps a confirm from being sent twice.
idempotent: true
code: beckn_request
