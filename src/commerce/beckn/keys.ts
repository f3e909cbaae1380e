type Curve = 'Ed25519' | 'X25519'

// WebCrypto imports a private key only inside PKCS#8, which for these curves is a fixed prefix.
const PKCS8 = { Ed25519: '302e020100300506032b657004220420', X25519: '302e020100300506032b656e04220420' }
const X25519_SPKI = '302a300506032b656e032100'

const fromBase64 = (text: string) => (/^[\w+/-]+={0,2}$/.test(text) ? Buffer.from(text, 'base64') : Buffer.alloc(0))

/** A signing key is its seed, or the seed and then the public key. */
export function seedOf(base64: string): Uint8Array | undefined {
  const bytes = fromBase64(base64)
  return bytes.length === 32 || bytes.length === 64 ? bytes.subarray(0, 32) : undefined
}

export function rawEncryptionKey(base64: string): Uint8Array | undefined {
  const bytes = fromBase64(base64)
  const prefix = Buffer.from(bytes.subarray(0, -32)).toString('hex')
  return bytes.length >= 32 && ['', PKCS8.X25519, X25519_SPKI].includes(prefix) ? bytes.subarray(-32) : undefined
}

export function importPrivateKey(name: Curve, raw: Uint8Array): Promise<CryptoKey> {
  const der = Buffer.concat([Buffer.from(PKCS8[name], 'hex'), raw])
  return crypto.subtle.importKey('pkcs8', der, { name }, false, [name === 'Ed25519' ? 'sign' : 'deriveBits'])
}

/** In base64, and in the forms that registries most often take: raw for signing, DER for encryption. */
export async function makeKeys(name: Curve): Promise<{ privateKey: string; publicKey: string }> {
  const usages = name === 'Ed25519' ? ['sign', 'verify'] : ['deriveBits']
  const pair = (await crypto.subtle.generateKey({ name }, true, usages)) as CryptoKeyPair
  const pkcs8 = Buffer.from((await crypto.subtle.exportKey('pkcs8', pair.privateKey)) as ArrayBuffer)
  const spki = Buffer.from((await crypto.subtle.exportKey('spki', pair.publicKey)) as ArrayBuffer)
  if (name === 'X25519') return { privateKey: pkcs8.toString('base64'), publicKey: spki.toString('base64') }
  const raw = spki.subarray(-32)
  return {
    privateKey: Buffer.concat([pkcs8.subarray(-32), raw]).toString('base64'),
    publicKey: Buffer.from(raw).toString('base64'),
  }
}
