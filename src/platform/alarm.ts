import { messageOf } from '../base/failure.ts'

/**
 * Runs the work of an alarm handler. If it throws, that is logged and the alarm is set again: the platform gives up
 * after six failures, and a wrong setting or a rollback may take longer to mend. `subject` is for the log.
 */
export async function handleAlarm(
  storage: DurableObjectStorage,
  { subject, retryMs }: { subject: string; retryMs: number },
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work()
  } catch (thrown) {
    console.error({ message: `${subject} cannot go on for now`, error: messageOf(thrown) })
    await storage.setAlarm(Date.now() + retryMs)
  }
}
