import { defineProtocol } from 'rondo'
import * as z from 'zod'

export const greet = defineProtocol({
  name: 'greet',
  description: 'Write a greeting.',
  input: z.object({ name: z.string() }),
  output: z.object({ text: z.string() }),
  idempotent: true,
  run: ({ name }) => ({ text: `Hello, ${name}!` }),
})

// Workflows are checked against this list, so keep its name and its file.
export const protocols = [greet]
