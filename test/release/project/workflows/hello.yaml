# yaml-language-server: $schema=../node_modules/rondo/schemas/workflow.json
name: hello
description: Greet someone, and ask first if the greeting is to be checked.
input:
  type: object
  required: [name]
  properties:
    name: { type: string }
    check: { type: boolean, default: false }
nodes:
  write: { type: compute, protocol: greet, with: { name: "${ input.name }" } }
  approve: { type: human, prompt: "Send this? ${ outputs.write.text }", schema: { type: boolean } }
edges:
  - { from: start, to: write }
  - { from: write, if: input.check, to: approve }
output:
  text: "${ outputs.write.text }"
  approved: "${ outputs.?approve.orValue(true) }"
