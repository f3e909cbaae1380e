name: geocode
description: Find the coordinates of a named place. Publish your own protocol under this name to use another service.
input:
  type: object
  required: [name]
  properties:
    name: { type: string, minLength: 1, maxLength: 500 }
output:
  type: object
  required: [places]
  properties:
    places:
      type: array
      description: The best match first; empty if there is none.
      items:
        type: object
        required: [gps]
        properties: { name: { type: string }, gps: { type: string }, area_code: { type: [string, integer] } }
idempotent: true
read_only: true
code: geocode
