name: beckn_search
description: Search a Beckn network, and gather offers until the search window closes. Streams each as a line of JSON.
input:
  type: object
  required: [domain, parameters]
  properties:
    domain: { enum: [mobility, retail, food] }
    parameters:
      type: object
      properties:
        product: &words { type: string, minLength: 1, maxLength: 500 }
        dish: *words
        restaurant: *words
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
    places:
      type: array
      default: []
      description: What geocode found for each place that is given by name.
      items: { type: object, required: [name, places], properties: { places: { type: array } } }
  allOf:
    - if: { properties: { domain: { const: mobility } } }
      then: { properties: { parameters: { required: [origin, destination] } } }
    - if: { properties: { domain: { const: retail } } }
      then: { properties: { parameters: { required: [product] } } }
    - if: { properties: { domain: { const: food }, parameters: { not: { required: [restaurant] } } } }
      then: { properties: { parameters: { required: [dish] } } }
idempotent: true
read_only: true
code: beckn_search
