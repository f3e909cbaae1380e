name: emotion
description: Rate how positive or negative an English text is, and how strongly, from its words and emoji.
input:
  type: object
  required: [text]
  properties:
    text: { type: string, maxLength: 100000, description: The text to rate. }
output:
  type: object
  required: [valence, intensity, label, negation, terms, term_count]
  properties:
    valence: { type: number, minimum: -1, maximum: 1, description: From negative to positive. }
    intensity: { type: number, minimum: 0, maximum: 1, description: How strong the wording is in either direction. }
    label: { enum: [positive, negative, mixed, neutral], description: Neutral when no term was rated. }
    negation:
      type: object
      required: [present, terms]
      properties:
        present: { type: boolean, description: Whether any rated term was negated. }
        terms: { type: array, items: { type: string }, description: The negated terms. }
    terms:
      type: array
      maxItems: 1000
      description: The first 1,000 rated terms in order, scored after negation and intensifiers.
      items:
        type: object
        required: [term, score, negated]
        properties:
          term: { type: string }
          score: { type: number }
          negated: { type: boolean }
    term_count: { type: integer, description: How many terms were rated in all. }
idempotent: true
read_only: true
code: emotion
