// Loaded before the Worker. Sets its clock CLOCK_BEHIND_MS behind the real one, by which alarms still fire.
import { env } from 'cloudflare:workers'

const behindMs = Number(env.CLOCK_BEHIND_MS)
const realNow = Date.now
Date.now = () => realNow() - behindMs
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
})

/** The Durable Object class, with its alarms on that clock too. */
export const onClock = (Class) =>
  class extends Class {
    constructor(state, bindings) {
      const { storage } = state
      const { getAlarm, setAlarm } = Object.getPrototypeOf(storage)
      storage.setAlarm = (time, ...rest) => setAlarm.call(storage, Number(time) + behindMs, ...rest)
      storage.getAlarm = (...args) => getAlarm.apply(storage, args).then((time) => time && time - behindMs)
      super(state, bindings)
    }
  }
