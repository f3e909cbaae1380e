/**
 * Every status of a step, with a symbol so that colour is not the only way to tell them apart. Where one node stands
 * for many steps, as with a map's items, it shows the status that comes first here.
 */
export const MARKS = {
  running: undefined,
  waiting: '…',
  retrying: '↻',
  undoing: '↶',
  failed: '✕',
  /** It completed, though something inside it failed. */
  'partly failed': '!',
  /** It failed, and `on_failure` gave it an output. */
  recovered: '!',
  'call rejected': '⊘',
  'answered no': '⊘',
  undone: '↶',
  cancelled: '–',
  completed: '✓',
}

export type StepStatus = keyof typeof MARKS

/** `note` is shown in place of the node's type. */
export type NodeStatus = { status: StepStatus; visits: number; note?: string }
