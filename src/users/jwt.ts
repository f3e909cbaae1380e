// What Rondo uses of jose. Importing the library itself on first use would keep all of it in the bundle.
export { JWTExpired } from 'jose/errors'
export { SignJWT } from 'jose/jwt/sign'
export { jwtVerify } from 'jose/jwt/verify'
