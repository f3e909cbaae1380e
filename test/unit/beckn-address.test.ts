import { expect, it } from 'vitest'
import { isOtherAddress } from '../../src/commerce/beckn/echo-address.ts'

const GIVEN = 'Flat 14, Palm Court, Mahatma Gandhi Road, Jayanagar, Bangalore, Karnataka'

it.each([
  'No. 14, Palm Ct, Mahatma Gandhi Road, Jayanagar, Bengaluru, Karnataka',
  'Flat 14, Palm Court, MG Rd, Jayanagar, Bangalore, Karnataka',
  'Flat 14, Palm Court, Jayanagar, Bangalore, India, 560011',
  'Karnataka, Bangalore, Jayanagar, Flat 14 Palm Court',
  'Test Buyer, Flat 14, Palm Court, Mahatma Gandhi Road, near the park, Jayanagar, Bangalore, KA',
])('takes %j for the same address', (echoed) => expect(isOtherAddress(GIVEN, echoed)).toBe(false))

it.each([
  ['14', '41'],
  ['Palm', 'Park'],
  ['Mahatma Gandhi', 'Church'],
  ['Jayanagar', 'Whitefield'],
  ['Bangalore', 'Mysore'],
])('takes it for another if %j becomes %j', (part, other) =>
  expect(isOtherAddress(GIVEN, GIVEN.replace(part, other))).toBe(true),
)
