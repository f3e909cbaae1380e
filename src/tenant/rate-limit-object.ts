import type { ObjectClass } from '../conversation/object.ts'
import { handleAlarm } from '../platform/alarm.ts'
import type { Address } from '../platform/env.ts'
import { RATE_LIMIT_PART, serve } from '../platform/rpc.ts'
import { RateLimiter } from './rate-limiter.ts'

const RETRY = { subject: 'a rate limit', retryMs: 5_000 }

/** Lets further objects of the tenant's class each hold one rate limit, so that a project needs no new binding for them. */
export function withRateLimits(Base: ObjectClass): ObjectClass {
  return class Tenant extends Base {
    #limiter: RateLimiter | undefined

    override invoke(address: Address, method: string, args: unknown[]) {
      if (!method.startsWith(RATE_LIMIT_PART)) return super.invoke(address, method, args)
      return serve(() => this.#open(address.tenant), method.slice(RATE_LIMIT_PART.length), args)
    }

    override alarm() {
      const tenant = RateLimiter.tenantIn(this.ctx.storage)
      if (tenant === undefined) return super.alarm?.()
      return handleAlarm(this.ctx.storage, RETRY, () => this.#open(tenant).onAlarm())
    }

    #open(tenant: string): RateLimiter {
      this.#limiter ??= new RateLimiter(this.ctx, this.env, tenant, () => {
        this.#limiter = undefined
      })
      return this.#limiter
    }
  }
}
