import { DurableObject } from 'cloudflare:workers'
import { UserMemories } from '../memory/user-memory.ts'
import type { Address, Env, Host } from '../platform/env.ts'
import { type Permissions, systemOf } from '../platform/principal.ts'
import { ACCOUNT_PART, serveGuarded } from '../platform/rpc.ts'
import { currentVersion, openStorage, type StoredFormat } from '../platform/stored-format.ts'
import { Account } from './account.ts'

const FORMAT: StoredFormat = {
  subject: "this user's data",
  version: { read: (kv) => kv.get<number>('format'), write: (kv, version) => kv.put('format', version) },
  migrations: [],
}

const MEMORY: Permissions<UserMemories> = { write: 'internal', search: 'internal', page: 'operate', erase: 'operate' }
const ACCOUNT: Permissions<Account> = {
  mint: 'operate',
  revoke: 'operate',
  admit: 'internal',
  holdStream: 'internal',
  releaseStream: 'internal',
  reserveUpload: 'internal',
  releaseUpload: 'internal',
  erase: 'internal',
}

/** Two objects for each tenant and `user_id`: one for the memories, and one for the account. Each is erased as a whole. */
export class UserMemory extends DurableObject<Env> implements Host {
  invoke(address: Address, method: string, args: unknown[]) {
    const { storage } = this.ctx
    const onCreate = () => FORMAT.version.write(storage.kv, currentVersion(FORMAT))
    const isAccount = method.startsWith(ACCOUNT_PART)
    const service = () => {
      openStorage(storage, FORMAT)
      return isAccount
        ? new Account(storage, this.env, address.principal ?? systemOf(address.tenant), onCreate)
        : new UserMemories(storage, onCreate)
    }
    return serveGuarded(address, isAccount ? ACCOUNT : MEMORY, service, method.replace(ACCOUNT_PART, ''), args)
  }
}
