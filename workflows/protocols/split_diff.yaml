name: split_diff
description: Split a unified diff into one patch for each file.
input:
  type: object
  required: [diff]
  properties:
    diff: { type: string }
output:
  type: object
  required: [files]
  properties:
    files:
      type: array
      description: A long patch comes as several, each of at most 40,000 bytes.
      items: { type: object, required: [path, patch], properties: { path: { type: string }, patch: { type: string } } }
idempotent: true
read_only: true
code: split_diff
