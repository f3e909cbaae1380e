import { Cron } from 'croner'
import * as z from 'zod'
import { messageOf } from '../base/failure.ts'
import type { Report } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import { catalogName, durationOrExpression, expression, heading, json } from './fields.ts'
import { labelTemplates } from './labels.ts'
import { salvage } from './shape.ts'
import { compileBare, compileTemplate, plainSite, type Template } from './template.ts'
import { proofTypeOf, WEBHOOK_SCHEMES, type WebhookSettings } from './webhook-schemes.ts'

export const ON_BUSY = ['enqueue', 'reject', 'interrupt'] as const

/** The events of other runs that a trigger can be `on`. */
export const TRIGGER_EVENTS = ['run.failed', 'run.completed', 'request.opened'] as const
export type TriggerEvent = (typeof TRIGGER_EVENTS)[number]

const webhookSchema = z.strictObject({
  verify: z.enum(Object.keys(WEBHOOK_SCHEMES) as WebhookSettings['verify'][]),
  secret: z.string().min(1),
  header: z
    .string()
    .regex(/^[\w-]{1,100}$/, 'is no name of a header. Write one such as X-Api-Key')
    .optional(),
})

export const triggerSchema = z.strictObject({
  ...heading,
  webhook: webhookSchema.optional(),
  cron: z.string().max(200).optional(),
  timezone: z.string().optional(),
  on: z.enum(TRIGGER_EVENTS).optional(),
  if: expression.optional(),
  workflow: catalogName,
  version: z.string().optional(),
  input: json.optional(),
  conversation_id: z.string().optional(),
  user_id: z.string().optional(),
  labels: labelTemplates.optional(),
  on_busy: z.enum(ON_BUSY).optional(),
  debounce: z.strictObject({ key: z.string(), for: durationOrExpression }).optional(),
  callback_url: z.string().optional(),
})

export type Schedule = { cron: string; timezone: string }

export interface Trigger {
  name: string
  description?: string
  workflow: string
  webhook?: WebhookSettings
  schedule?: Schedule
  on?: TriggerEvent
  test?: Template
  /** Gives the body of a `POST /v1/runs`. */
  request: Template
}

/** The first time after `afterMs` that a schedule names, if there is one. */
export function nextTime({ cron, timezone }: Schedule, afterMs: number): number | undefined {
  return new Cron(cron, { timezone }).nextRun(new Date(afterMs))?.getTime()
}

function checkSchedule(schedule: Schedule, report: Report) {
  try {
    new Intl.DateTimeFormat('en', { timeZone: schedule.timezone })
  } catch {
    return report.error(['timezone'], 'is no time zone. Use an IANA name, such as Europe/Paris')
  }
  try {
    // Croner also accepts a date and time, which has a colon, and would then fire only once.
    if (schedule.cron.includes(':') || nextTime(schedule, 0) === undefined)
      report.error(['cron'], 'names no recurring time. Write five fields, such as "0 9 * * 1"')
  } catch (thrown) {
    report.error(['cron'], `${messageOf(thrown).replace(/^CronPattern: /, '')} Write five fields, such as "0 9 * * 1"`)
  }
}

export function buildTrigger(value: Json, report: Report): Trigger | undefined {
  const { data, whole } = salvage(triggerSchema, value, report)
  if (!data) return undefined
  const { $schema: _, name, description, webhook, cron, timezone, on, if: test, ...request } = data
  if (whole && [webhook, cron, on].filter((source) => source !== undefined).length !== 1)
    report.error([], 'a trigger has exactly one of `webhook`, `cron` and `on`')
  if (webhook?.header !== undefined && proofTypeOf(webhook) !== 'token')
    report.error(['webhook', 'header'], 'is only for `verify: token`. Remove it')
  if (timezone !== undefined && cron === undefined) report.error(['timezone'], 'needs a `cron`. Remove it')
  if (request.debounce && !request.conversation_id)
    report.error(['debounce'], 'needs a `conversation_id`, within which to look for a burst')
  const schedule = cron === undefined ? undefined : { cron, timezone: timezone ?? 'UTC' }
  if (schedule) checkSchedule(schedule, report)

  const roots = schedule ? ['scheduled_at'] : on ? ['event', 'run'] : ['body', 'headers', 'query']
  const site = plainSite(roots, report.error.bind(report))
  return {
    name,
    description,
    workflow: request.workflow,
    webhook,
    schedule,
    on,
    test: test === undefined ? undefined : compileBare(test, ['if'], site),
    request: compileTemplate(request, [], site),
  }
}
