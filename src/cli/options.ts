import { type Command, InvalidArgumentError, Option } from 'commander'
import { KINDS, type Kind, singular } from '../catalog/entry.ts'
import type { BatchFilter, Labels, Run } from '../client/index.ts'
import { STATUSES } from '../engine/records.ts'

// The options and arguments that several commands share.

export const atLeast = (least: number) => (text: string) => {
  if (!/^\d{1,15}$/.test(text) || Number(text) < least)
    throw new InvalidArgumentError(`Expected a whole number from ${least}.`)
  return Number(text)
}

export function kindOf(text: string): Kind {
  const kind = KINDS.find((each) => each === text || singular(each) === text)
  if (!kind) throw new InvalidArgumentError(`Expected one of: ${KINDS.map(singular).join(', ')}.`)
  return kind
}

function addLabel(text: string, labels: Labels = {}): Labels {
  const [, name, value] = text.match(/^([^:=]+)[:=](.+)$/s) ?? []
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError('Expected name:value, such as order:1042.')
  if (Object.hasOwn(labels, name)) throw new InvalidArgumentError(`A run has only one label "${name}".`)
  return { ...labels, [name]: value }
}

export const labelOption = (description: string): Option =>
  new Option('-l, --label <name:value>', `${description}; repeatable`).argParser(addLabel)

export interface FilterOptions {
  status?: Run['status']
  workflow?: string
  conversation?: string
  label?: Labels
  user?: string
  errorCode?: string
  parent?: string
  createdAfter?: string
  createdBefore?: string
  query?: string
}

export const withFilters = (command: Command): Command =>
  command
    .addOption(new Option('--status <status>', 'only those with this status').choices(STATUSES))
    .option('--workflow <name>', 'only those of this workflow')
    .option('-c, --conversation <id>', 'only those of this conversation')
    .addOption(labelOption('only those with this label'))
    .option('--user <id>', 'only those of this user')
    .option('--error-code <code>', 'only those that ended with this error')
    .option('--parent <run>', 'only those that this run started')
    .option('--created-after <time>', 'only those from this date or time, such as 2030-01-31T09:00:00Z')
    .option('--created-before <time>', 'only those before this date or time')
    .option('-q, --query <text>', "only those with this as their id, conversation, user or a label's value")

export const filterOf = (options: FilterOptions): BatchFilter => ({
  status: options.status,
  workflow: options.workflow,
  conversation_id: options.conversation,
  labels: options.label,
  user_id: options.user,
  error_code: options.errorCode,
  parent_id: options.parent,
  created_after: options.createdAfter,
  created_before: options.createdBefore,
  q: options.query,
})
