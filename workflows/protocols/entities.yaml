name: entities
description: Find the people, places, organizations, dates, amounts and addresses in an English text.
input:
  type: object
  required: [text]
  properties:
    text: { type: string, maxLength: 100000, description: The text to search. }
output:
  type: object
  required: [entities]
  properties:
    entities:
      type: array
      description: Every mention in the order of the text. None overlap.
      items:
        type: object
        required: [text, type, start, end]
        properties:
          text: { type: string, description: The mention as written. }
          type: { enum: [person, place, organization, date, money, percentage, email, url, phone] }
          start: { type: integer, description: Offset of its first UTF-16 unit. }
          end: { type: integer, description: Offset just past its last. }
idempotent: true
read_only: true
code: entities
