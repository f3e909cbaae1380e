import type { JsonObject } from '../../../seam.ts'
import { addressParts } from '../asked.ts'
import type { CommonRef } from '../ref.ts'
import { gpsOf, invalid } from './spelling.ts'

/** ONDC's bounds on an address's name, building and locality: each by itself, and the three together. */
const MIN_PART_LENGTH = 4
const MAX_PARTS_LENGTH = 189

/** Where goods go, as search and select give it. */
export function locationOf({ destination, area_code }: CommonRef) {
  if (destination && area_code && /^\d{6}$/.test(area_code)) return { gps: gpsOf(destination), address: { area_code } }
  throw invalid(
    'location',
    'location needs coordinates and a postal code of six digits, such as { "gps": "12.97,77.59", "area_code": "560001" }',
  )
}

/** Where goods go, in full. A part that is right but too short for ONDC, such as house 12, is written out. */
export function fullAddress(ref: CommonRef, country: string): JsonObject {
  const { city, state, ...given } = addressParts(ref)
  const long = (part: string, longer: string) => (part.length < MIN_PART_LENGTH ? longer : part)
  const person = ref.name?.trim() ?? ''
  const name = long(person, `For ${person}`)
  const building = long(given.building, `No. ${given.building}`)
  const locality = long(given.locality, `${given.locality}, ${city}`)
  if (new Set([name, building, locality]).size < 3)
    throw invalid(
      'address',
      "address needs a building and a locality that differ, from each other and from the buyer's name",
    )
  if ((name + building + locality).length > MAX_PARTS_LENGTH)
    throw invalid(
      'address',
      `the name and the address's building and locality pass ${MAX_PARTS_LENGTH} characters together`,
    )
  return { name, building, locality, city, state, country, ...locationOf(ref).address }
}
