import type { Tokens } from '../engine/usage.ts'

// What a commit stores of the spans that it ends. This is part of the stored format: add only optional members.

export type EndedSpan = {
  /** This and `parent` are numbers for `spanIdOf`. */
  id: number
  parent: number
  kind: 'run' | 'node' | 'agent' | 'tool' | 'call'
  /** Of the workflow, node, agent, tool or protocol. */
  name: string
  start: number
  /** The code of the error that it failed with. */
  error?: string
  /** The HTTP status in that error. */
  status?: number
  isCancelled?: boolean
  version?: string
  path?: string
  /** How many attempts a node took, if more than one. */
  attempts?: number
  /** The code of an error that a node's `on_failure` dealt with. */
  handled?: string
  toolCallId?: string
  model?: string
  purpose?: string
  tokens?: Tokens
  firstTokenMs?: number
  finish?: string
  /** Only with content on. These are cut short, and still have to be masked. */
  input?: string
  output?: string
  system?: string
  message?: string
}

/** All of them end at the time of the commit. */
export type EndedSpans = { round: number; spans: EndedSpan[] }
