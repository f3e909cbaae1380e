/** The name in the URL of a workflow that has not been published yet. No real name can begin with `_`. */
export const NEW = '_new'

export const STARTER = `name: greet
description: Write a greeting, and ask a person before sending it.
input:
  type: object
  required: [name]
  properties:
    name: { type: string, description: Who to greet. }
nodes:
  write:
    type: transform
    value: "Hello, \${ input.name }!"
  approve:
    type: human
    prompt: "Send this? \${ outputs.write }"
    schema: { type: boolean }
edges:
  - { from: start, to: write }
  - { from: write, to: approve }
output:
  text: "\${ outputs.write }"
  approved: "\${ outputs.approve }"
`
