import { createRondo } from '../../src/core.ts'

const rondo = createRondo()

export const { Conversation, Tenant, UserMemory, ProviderHealth } = rondo
export default rondo.worker
