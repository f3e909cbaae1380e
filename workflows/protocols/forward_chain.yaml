name: forward_chain
description: Apply if-then rules to facts until nothing more follows, and give the reason for each conclusion.
input:
  type: object
  required: [facts, rules]
  additionalProperties: false
  properties:
    facts:
      type: array
      maxItems: 10000
      description: What is known, such as "Socrates is human".
      items: { type: string, minLength: 1, maxLength: 500 }
    rules:
      type: array
      maxItems: 10000
      description: What follows from what. A variable such as ?x stands for one word.
      items:
        type: object
        required: [if, then]
        additionalProperties: false
        properties:
          name: { type: string, minLength: 1, maxLength: 100, description: Shown in the chain of reasons. }
          if:
            type: [string, array]
            description: A condition such as "?x is human", or a list of conditions that must all hold.
            minLength: 1
            maxLength: 500
            minItems: 1
            maxItems: 32
            items: { type: string, minLength: 1, maxLength: 500 }
          then:
            type: [string, array]
            description: A conclusion such as "?x is mortal", or a list of them.
            minLength: 1
            maxLength: 500
            minItems: 1
            maxItems: 32
            items: { type: string, minLength: 1, maxLength: 500 }
    goal:
      {
        type: [string, "null"],
        minLength: 1,
        maxLength: 500,
        description: A statement to prove. It may hold variables.,
      }
output:
  type: object
  required: [conclusions, chain, goal]
  properties:
    conclusions:
      { type: array, maxItems: 10000, items: { type: string }, description: The new facts in the order found. }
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
idempotent: true
read_only: true
code: forward_chain
