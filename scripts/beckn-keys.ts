import { makeKeys } from '../src/commerce/beckn/keys.ts'

const [signing, encryption] = await Promise.all([makeKeys('Ed25519'), makeKeys('X25519')])

console.log(`# Keep these secret: put them in .dev.vars, or set each with "npm run wrangler -- secret put <name>".
BECKN_PRIVATE_KEY=${signing.privateKey}
BECKN_ENCRYPTION_PRIVATE_KEY=${encryption.privateKey}

# Give these to the registry.
# signing_public_key: ${signing.publicKey}
# encr_public_key: ${encryption.publicKey}`)
