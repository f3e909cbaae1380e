name: relevance
description: Score an output by the share of the input's content words that it takes up.
input:
  type: object
  required: [output]
  properties:
    output: { description: The output to score. }
    input: { default: null, description: What the node was given. }
    outputs: { type: object, default: {}, description: The outputs of earlier nodes by name. }
    node: { type: string, default: "", description: The name of the node. }
output:
  type: object
  required: [score, reason]
  properties:
    score: { type: number, minimum: 0, maximum: 1, description: Higher is better. }
    reason: { type: string, description: What the score rests on. }
idempotent: true
read_only: true
code: relevance
