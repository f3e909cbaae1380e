name: summarize_reasoning
description: Retell the result of forward_chain in a few plain sentences.
input:
  type: object
  required: [chain]
  properties:
    chain:
      type: array
      maxItems: 10000
      description: Each conclusion with the rule and premises that gave it.
      items:
        type: object
        required: [conclusion, rule, premises]
        properties:
          conclusion: { type: string }
          rule: { type: string }
          premises: { type: array, items: { type: string } }
    goal:
      type: [object, "null"]
      description: Null when no goal was given.
      required: [statement, proved, fact, proof]
      properties:
        statement: { type: string }
        proved: { type: boolean }
        fact: { type: [string, "null"], description: The first fact that matches the goal. }
        proof:
          type: array
          maxItems: 10000
          description: The steps of the chain that the goal rests on.
          items:
            type: object
            required: [conclusion, rule, premises]
            properties:
              conclusion: { type: string }
              rule: { type: string }
              premises: { type: array, items: { type: string } }
output:
  type: object
  required: [summary]
  properties:
    summary: { type: string, description: At most seven sentences. }
idempotent: true
read_only: true
code: summarize_reasoning
