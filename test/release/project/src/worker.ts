import { createRondo } from 'rondo'
import { definitions } from 'rondo/definitions'
import { protocols } from './protocols.ts'

const rondo = createRondo({ ...definitions, protocols })

export const { Conversation, Tenant, UserMemory, ProviderHealth, BecknMailbox } = rondo
export default rondo.worker
