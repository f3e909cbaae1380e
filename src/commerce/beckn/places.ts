import { Failure, isObject, type Json, quote } from '../../seam.ts'
import type { Place } from './model.ts'

/** What the geocoding protocol found for a name, the best match first. */
export type Geocoded = { name: string; places: Json[] }

const COORDINATES = /^\s*(-?\d{1,3}(?:\.\d+)?)\s*,\s*(-?\d{1,3}(?:\.\d+)?)\s*$/

function fromCoordinates(value: Json | undefined): Place | undefined {
  const text = isObject(value)
    ? (value.gps ?? `${value.lat ?? value.latitude},${value.lng ?? value.lon ?? value.longitude}`)
    : value
  const [, latitude, longitude] = COORDINATES.exec(String(text)) ?? []
  if (!(Math.abs(Number(latitude)) <= 90 && Math.abs(Number(longitude)) <= 180)) return undefined
  return {
    gps: `${latitude},${longitude}`,
    ...(isObject(value) && typeof value.name === 'string' && { name: value.name }),
  }
}

/** Takes "lat,lng", `{ gps }`, `{ lat, lng }`, or a name that has been geocoded. */
export function placeOf(key: string, value: Json | undefined, geocoded: Geocoded[]): Place | undefined {
  if (value === undefined || value === null) return undefined
  const lookup = geocoded.find(({ name }) => name === value)
  const place = fromCoordinates(lookup ? lookup.places[0] : value)
  if (place) return place
  if (!lookup)
    throw new Failure('invalid_input', `${key} must be a name, or coordinates on Earth such as "12.97,77.59"`)
  throw new Failure(
    'unknown_place',
    `the ${key} ${quote(lookup.name)} is not a place that is known. Give another name, or coordinates`,
    { details: { parameter: key } },
  )
}
